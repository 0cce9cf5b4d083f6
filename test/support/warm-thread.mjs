// The other end of warm-commands.ts.
import { once } from "node:events";
import { createRequire } from "node:module";
import threads, { parentPort } from "node:worker_threads";
import Sqlite from "better-sqlite3";
import { scriptOf } from "../../scripts/program.mjs";

const entry = new URL("../../dist/gateway.js", import.meta.url);
const require = createRequire(entry);
const program = scriptOf(new URL(".", entry)).runInThisContext();

/** What the end of a process would close. */
const closers = [];
const closing = (Class, close) =>
  new Proxy(Class, {
    construct(target, args) {
      const made = new target(...args);
      closers.push(() => made[close]());
      return made;
    },
  });
const watched = {
  "better-sqlite3": closing(Sqlite, "close"),
  "node:worker_threads": { ...threads, Worker: closing(threads.Worker, "terminate") },
};

let printed;
for (const name of ["stdout", "stderr"]) {
  process[name]._writev = null;
  process[name]._write = (chunk, _encoding, done) => done(void printed[name].push(Buffer.from(chunk)));
}

parentPort.on("message", async ({ args, env, folder, port, isDone }) => {
  printed = { stdout: [], stderr: [] };
  process.argv = [process.execPath, "gateway", ...args];
  process.env = env;
  // A thread remembers its folder, and does not always hear of a change.
  process.cwd = () => folder;
  process.exitCode = 0;
  // Like a process, it has ended when nothing is left to wait for.
  parentPort.unref();
  program("gateway", (name) => watched[name] ?? require(name), entry.href);
  await once(process, "beforeExit");
  parentPort.ref();
  process.removeAllListeners("uncaughtException");
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error");
  for (const close of closers.splice(0)) await close();

  const [stdout, stderr] = Object.values(printed).map((chunks) => String(Buffer.concat(chunks)));
  port.postMessage({ status: process.exitCode, stdout, stderr });
  Atomics.store(isDone, 0, 1);
  Atomics.notify(isDone, 0);
});
