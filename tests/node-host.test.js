// The Node host gives the answers that C gives.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { NodeHost } from "../web/dist/node/command.js";

const host = new NodeHost();
const bytes = (text) => Buffer.from(text, "latin1");

function read(stream, count) {
  const buffer = Buffer.alloc(count);
  return buffer.toString("latin1", 0, host.read(stream, buffer));
}

test("files keep a position across reads, writes, appends and seeks", () => {
  const path = host.temporaryName();
  const updated = host.open(path, "w+");
  host.write(updated, bytes("one \xff"));
  assert.equal(host.seek(updated, "start", 1), 1);
  assert.equal(read(updated, 2), "ne");
  host.write(updated, bytes("-"));
  assert.equal(host.seek(updated, "current", 0), 4);
  assert.throws(() => host.seek(updated, "end", -6), { errno: 22, message: "Invalid argument" });
  assert.equal(host.close(updated), undefined);

  const appended = host.open(path, "a+");
  assert.equal(read(appended, 2), "on");
  host.write(appended, bytes("!"));
  assert.equal(host.seek(appended, "current", -6), 0);
  assert.equal(read(appended, 99), "one-\xff!");
  host.close(appended);

  assert.throws(() => host.close(appended), { errno: 9, message: "Bad file descriptor" });
  host.remove(path);
  assert.throws(() => host.open(path, "r"), { errno: 2, message: "No such file or directory" });
});

/** An error as Node makes it on Windows, where libuv has numbers of its own. */
function failOnWindows(code, errno) {
  throw Object.assign(new Error(`${code}: libuv's words, open 'C:\\file'`), { code, errno, syscall: "open" });
}

test("the errors of Windows get C's numbers and texts", (context) => {
  const open = context.mock.method(fs, "openSync");
  for (const [code, number, errno, message] of [
    ["ENOENT", -4058, 2, "No such file or directory"],
    ["EEXIST", -4075, 17, "File exists"],
    ["EMFILE", -4066, 24, "Too many open files"],
    ["ENOSPC", -4055, 28, "No space left on device"],
    ["EPERM", -4048, 13, "Permission denied"],
    ["EBUSY", -4082, 13, "Permission denied"],
    ["UNKNOWN", -4094, 5, "Input/output error"],
  ]) {
    open.mock.mockImplementation(() => failOnWindows(code, number));
    assert.throws(() => host.open(bytes("file"), "r"), { errno, message }, code);
  }
});

test("a pipe that Windows says has ended gives no more, and takes no more", (context) => {
  const embedded = new NodeHost({ ownsProcess: false });
  const stream = embedded.temporaryFile();
  for (const name of ["readSync", "writeSync"]) context.mock.method(fs, name, () => failOnWindows("EOF", -4095), { times: 1 });
  assert.equal(embedded.read(stream, Buffer.alloc(1)), 0);
  assert.throws(() => embedded.write(stream, bytes("x")), { errno: 32, message: "Broken pipe" });
  embedded.close(stream);
});

test("the environment has no inherited names", () => {
  assert.equal(host.environment(bytes("constructor")), undefined);
});

test("commands stream while they run, and report how they ended", () => {
  assert.equal(host.execute(bytes("kill -9 $$")), -9);

  const endless = host.spawn(bytes("exec yes"), "read");
  assert.equal(read(endless, 2), "y\n");
  assert.throws(() => host.seek(endless, "start", 0), { message: "Illegal seek" });
  assert.equal(host.close(endless), -13);

  const input = host.spawn(bytes("exit $(cat)"), "write");
  host.write(input, bytes("7"));
  assert.equal(host.close(input), 7);
});
