// Local time follows TZ. The expected lines are Lua 5.4.8's.

import assert from "node:assert/strict";
import { test } from "node:test";
import { HOSTS } from "../scripts/lib/paths.js";
import { run } from "./support/scratch.js";

const SOURCE = `for _, time in ipairs { 1700000000, 1720000000 } do
    local date = os.date("*t", time)
    io.write(os.date("%F %T %z %Z ", time), tostring(date.isdst), " ", os.time(date) - time, ", ")
  end
  io.write(os.date("%T ", -3000000000), os.time { year = 2024, month = 3, day = 31, hour = 2, min = 30 })`;

const EXPECTED = {
  "Europe/Madrid":
    "2023-11-14 23:13:20 +0100 CET false 0, 2024-07-03 11:46:40 +0200 CEST true 0, 18:25:16 1711848600",
  "America/New_York":
    "2023-11-14 17:13:20 -0500 EST false 0, 2024-07-03 05:46:40 -0400 EDT true 0, 13:43:58 1711866600",
  "Australia/Sydney":
    "2023-11-15 09:13:20 +1100 AEDT true 0, 2024-07-03 19:46:40 +1000 AEST false 0, 04:44:52 1711812600",
  "Asia/Kolkata":
    "2023-11-15 03:43:20 +0530 IST false 0, 2024-07-03 15:16:40 +0530 IST false 0, 00:01:10 1711832400",
};

for (const host of HOSTS) {
  for (const [zone, stdout] of Object.entries(EXPECTED)) {
    test(`${zone}, ${host}`, () => {
      assert.deepEqual(run(host, ["-e", SOURCE], { variables: { TZ: zone } }), { status: 0, stdout, stderr: "" });
    });
  }
}
