import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { expect, it } from "vitest";
import { CUSTOMER_SPEC, makeHome, stamped, until, type TestHome } from "../support/home.js";

const ROWS = ["ID|NAME", "1|Ada"];
const SETTINGS = "web: { port: 0 }\nsettle: 0s\n";
const isLinux = process.platform === "linux";

async function serve(home: TestHome, ...args: string[]) {
  const running = home.start(["serve", ...args]);
  const { output, child } = running;
  await until(() => output.stderr.includes("Watching"));
  return {
    ...running,
    printed: (status: string, name: string) => until(() => new RegExp(`^${status} +${name} `, "m").test(output.stdout)),
    logged: (text: string) => until(() => output.stderr.includes(text)),
    loaderPid: () => until(() => Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8"))),
  };
}

it("loads what is dropped, outlives broken edits and a lost share, and stops on SIGTERM", async () => {
  const settings = `${SETTINGS}inboxes: [inbox, share]\n`;
  const home = makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "gateway.yaml": settings });
  mkdirSync(home.path("share"));
  const { printed, logged, child, done } = await serve(home);
  home.drop("1.txt", "CUSTOMER", "20090701", ROWS);
  await printed("loaded", "1.txt");

  home.write("gateway.yaml", "inboxes: [");
  home.write("spec/c.yaml", `${CUSTOMER_SPEC}colour: red\n`);
  await logged("The earlier settings stay in force");
  await logged("colour");
  home.drop("2.txt", "CUSTOMER", "20090702", ROWS);
  await printed("held", "2.txt");
  home.write("spec/c.yaml", CUSTOMER_SPEC);
  await printed("loaded", "2.txt");

  renameSync(home.path("share"), home.path("away"));
  await logged("share is missing");
  home.write("away/3.txt", stamped("CUSTOMER", "20090703", ["ID|NAME", "secret|Ada"]));
  renameSync(home.path("away"), home.path("share"));
  home.write("inbox/nameless.txt", "secret|19800229|0\nx\n");
  await printed("quarantined", "3.txt");
  await printed("quarantined", "nameless.txt");

  child.kill("SIGTERM");
  const { status, stdout, stderr } = await done;
  expect(status).toBe(process.platform === "win32" ? null : 0);
  expect(stdout + stderr).not.toMatch(/secret|1980-02/i);
});

it.skipIf(!isLinux)("starts its loader again if that dies, and takes it along when killed itself", async () => {
  const home = makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "gateway.yaml": SETTINGS });
  const { printed, loaderPid, child } = await serve(home);
  const first = await loaderPid();
  process.kill(first, "SIGKILL");
  home.drop("1.txt", "CUSTOMER", "20090701", ROWS);
  await printed("loaded", "1.txt");

  const second = await loaderPid();
  expect(second).not.toBe(first);
  child.kill("SIGKILL");
  await until(
    () => !readdirSync("/proc").includes(String(second)) || /\) Z /.test(readFileSync(`/proc/${second}/stat`, "utf8")),
  );
});

it("takes files during a load that is stuck, and stopping that load is no crash", async () => {
  const home = makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "gateway.yaml": SETTINGS });
  home.drop("1.txt", "CUSTOMER", "20090701", ROWS);
  home.gateway("run");
  const ods = new Sqlite(home.path("data/ods.db")).exec("BEGIN IMMEDIATE");
  const control = new Sqlite(home.path("data/control.db"));
  const crashes = () => control.prepare("SELECT sum(crashes) FROM files").pluck().get();

  const { child, done } = await serve(home);
  home.drop("2.txt", "CUSTOMER", "20090702", ROWS);
  await until(crashes);
  home.drop("3.txt", "CUSTOMER", "20090703", ROWS);
  await until(() => home.gateway("status").json[0].held === 2);
  expect(home.list("inbox")).toEqual([]);
  child.kill("SIGTERM");
  expect([(await done).status, crashes()]).toEqual([0, 0]);

  for (const db of [ods, control]) db.close();
  expect(home.gateway("run").json).toMatchObject([{ status: "loaded" }, { status: "loaded" }]);
});

it.skipIf(!isLinux)("does not read a large arriving file again on every look", async () => {
  const home = makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "gateway.yaml": SETTINGS });
  const text = stamped("CUSTOMER", "20090701", [
    "ID|NAME",
    ...Array.from({ length: 300 }, (_, id) => `${id}|${"x".repeat(100_000)}`),
  ]);
  const path = home.write("inbox/big.txt", text.slice(0, -40));
  const { child, printed } = await serve(home);
  await until(() => home.gateway("files").json.length);

  const bytesRead = () => Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${child.pid}/io`, "utf8"))![1]);
  const before = bytesRead();
  for (const character of text.slice(-40)) {
    appendFileSync(path, character);
    await sleep(25);
  }
  await printed("loaded", "big.txt");
  expect(bytesRead() - before).toBeLessThan(3.5 * text.length);
});

it("shows its example files the first time only", async () => {
  const spec = readFileSync(new URL("../../spec/example.yaml", import.meta.url), "utf8");
  const home = makeHome({ "spec/example.yaml": spec, "gateway.yaml": SETTINGS });
  const first = await serve(home, "--tour");
  const fates = () => home.gateway("files").json.map(({ status }) => status);
  expect(fates()).toEqual(["loaded", "loaded", "quarantined", "held"]);

  const corrected = (await until(() => /corrected file (\S+)/.exec(first.output.stdout)))[1]!;
  renameSync(home.path(corrected), home.path("inbox/corrected.txt"));
  await until(() => fates().join() === "loaded,loaded,replaced,loaded,loaded");
  expect(home.gateway("status").status).toBe(0);
  first.child.kill();
  const { stdout, stderr } = await first.done;
  expect(stdout.match(/^held /gm)).toHaveLength(1);
  expect(stderr).not.toMatch(/"level"|: held/);

  await serve(home, "--tour");
  expect(fates()).toHaveLength(5);
});
