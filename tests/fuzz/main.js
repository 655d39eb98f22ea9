// The differential fuzzer's command. docs/development.md describes it.

import { parseArgs } from "node:util";
import { findLua } from "../../scripts/lib/lua.js";
import { Failure, main, positiveInteger } from "../../scripts/lib/process.js";
import { campaign } from "./campaign.js";

const REPORT_EVERY = 2000;

function describe({ programs, uses, ...hosts }) {
  const reached = Object.entries(hosts).map(([host, it]) => `${host}: ${it.compiled} compiled, ${it.inlined} inlined, ${it.deoptimized} deoptimized`);
  const used = Object.entries(uses).map(([feature, count]) => `${count} ${feature}`);
  return `${programs} programs; ${reached.join("; ")}; used: ${used.join(", ")}`;
}

await main(async () => {
  const { values, positionals: flags } = parseArgs({
    allowPositionals: true,
    options: {
      seed: { type: "string", default: String(1 + Math.floor(Math.random() * 1e9)) },
      count: { type: "string", default: "10000" },
      host: { type: "string", default: "native,node" },
      jobs: { type: "string", default: "1" },
      failures: { type: "string", default: "1" },
      lua: { type: "string" },
    },
  });
  const lua = values.lua ?? findLua();
  if (!lua) throw new Failure("the fuzzer needs lua5.4 on the path, or --lua");
  const [first, count, jobs, maxFailures] = ["seed", "count", "jobs", "failures"].map((name) => positiveInteger(name, values[name]));
  console.log(`from seed ${first}`);
  let [reported, shown] = [0, 0];
  const onBatch = (totals, failures) => {
    while (shown < failures.length) console.log(failures[shown++]);
    if (totals.programs - reported < REPORT_EVERY) return;
    reported = totals.programs;
    console.log(describe(totals));
  };
  const { totals, failures, skipped } = await campaign({ lua, hosts: values.host.split(","), first, count, flags, jobs, maxFailures, onBatch });
  if (totals.programs !== reported) console.log(describe(totals));
  if (skipped.length > 0) console.log(`skipped, as ${lua} itself crashed: ${skipped.join(", ")}`);
  if (failures.length > 0) throw new Failure(`${failures.length} failed`);
});
