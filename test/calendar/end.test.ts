// A feed that has an end, through the built command.
import { expect, test } from "vitest";
import { daysAgo, sqliteSource } from "../jobs/support.js";
import { makeHome, statuses, type TestHome } from "../support/home.js";
import { addUser, servePage, SETTINGS, signedIn, wordsOf } from "../web/support.js";

const UTC = `${SETTINGS}timezone: UTC\n`;
const END = daysAgo(6);
const specOf = (entity: string, more = "", id = "integer") =>
  `entity: ${entity}\nmode: delta\nkey: [ID]\ncolumns: { ID: ${id} }\n${more}\n`;
const drop = (home: TestHome, feed: string, age: number) =>
  home.drop(`${feed}-${age}.txt`, feed, daysAgo(age), ["ID", "1"]);
const lateAlerts = (home: TestHome) => home.gateway("alerts", "--all").json.filter(({ kind }) => kind === "late");

test("a feed owes every date up to its end, and none after it", () => {
  const home = makeHome({ "gateway.yaml": UTC, "spec/a.yaml": specOf("A", `end: ${END}`) });
  drop(home, "A", 7);
  home.gateway("run");
  expect(home.gateway("status").json).toMatchObject([{ nextExpected: END, late: true }]);
  expect(home.gateway("skip", "A", daysAgo(5), "--reason", "none").stderr).toContain(`A ends on ${END}`);

  drop(home, "A", 6);
  home.gateway("run");
  expect(home.gateway("status")).toMatchObject({ status: 0, json: [{ nextExpected: null, late: false, ended: true }] });
  expect(home.exec(["status"]).stdout).toContain("ended");
  expect(lateAlerts(home)).toMatchObject([{ over: true }]);

  drop(home, "A", 3);
  const [after] = home.gateway("run").json;
  expect(after.problems).toMatchObject([{ code: "date-unexpected", message: expect.stringContaining("spec's end") }]);
  expect(statuses(home.gateway("approve", String(after.id), "--reason", "one more"))).toEqual({ "A-3.txt": "loaded" });
});

test("giving a silent feed an end ends its alert, and files that have loaded still replay", () => {
  const home = makeHome({ "gateway.yaml": UTC, "spec/a.yaml": specOf("A") });
  for (const age of [7, 6, 5]) drop(home, "A", age);
  home.gateway("run");
  expect(lateAlerts(home)).toMatchObject([{ over: false }]);
  home.write("spec/a.yaml", specOf("A", `end: ${END}`));
  expect(home.gateway("run").status).toBe(0);
  expect(lateAlerts(home)).toMatchObject([{ over: true }]);
  expect(Object.values(statuses(home.gateway("rebuild", "A", "--yes")))).toEqual(["loaded", "loaded", "loaded"]);
  expect(home.gateway("reconcile", "A").status).toBe(0);
});

test("on any, only a silence that was too long before the end is late", () => {
  const spec = (entity: string) => specOf(entity, `calendar: any\ndue: "+3d"\nend: ${END}`);
  const home = makeHome({ "gateway.yaml": UTC, "spec/a.yaml": spec("A"), "spec/b.yaml": spec("B") });
  drop(home, "A", 8);
  drop(home, "B", 9);
  home.gateway("run");
  expect(home.gateway("status").json).toMatchObject([{ late: false, ended: true }, { late: true }]);
  expect(home.gateway("skip", "B", `${daysAgo(8)}..${daysAgo(0)}`, "--reason", "none").status).toBe(0);
  expect(home.gateway("status").json[1]).toMatchObject({ late: false, ended: true });
});

test("a dependant waits for its parent's last file, and then goes on with its last rows", () => {
  const child = specOf("B", "", "{ type: integer, references: A }");
  const home = makeHome({ "gateway.yaml": UTC, "spec/a.yaml": specOf("A", `end: ${END}`), "spec/b.yaml": child });
  drop(home, "A", 7);
  for (const age of [5, 4]) drop(home, "B", age);
  expect(statuses(home.gateway("run"))).toEqual({ "A-7.txt": "loaded", "B-5.txt": "held", "B-4.txt": "held" });
  drop(home, "A", 6);
  expect(statuses(home.gateway("run"))).toEqual({ "A-6.txt": "loaded", "B-5.txt": "loaded", "B-4.txt": "loaded" });
});

test("a job passes over the steps of a feed that has ended, and ends with the last of its feeds", () => {
  const step = (feed: string) => `  - extract: { connection: core, sql: "select 1 as ID", entity: ${feed} }\n`;
  const schedule = `schedule: { at: "00:00", date: today, start: ${daysAgo(7)} }`;
  const home = makeHome({
    "gateway.yaml": `${UTC}connections: { core: { url: "sqlite:core.db" } }\n`,
    "spec/a.yaml": specOf("A", `end: ${END}`),
    "spec/b.yaml": specOf("B", `end: ${daysAgo(4)}`),
    "spec/jobs/both.yaml": `job: BOTH\n${schedule}\nsteps:\n${step("A")}${step("B")}`,
  });
  sqliteSource(home, "create table unused (id)");
  expect(home.gateway("jobs", "tick").status).toBe(0);
  expect(home.gateway("status").json).toMatchObject([
    { lastDate: END, ended: true, quarantined: 0 },
    { lastDate: daysAgo(4), ended: true, quarantined: 0 },
  ]);
  expect(home.gateway("jobs", "list").json).toMatchObject([{ covered: daysAgo(4), next: null }]);
  expect(home.gateway("jobs", "plan").json).toEqual([]);
  expect(home.gateway("jobs", "run", "BOTH")).toMatchObject({ status: 2, stderr: expect.stringContaining("the end") });
});

test("the grid expects nothing after the end", async () => {
  const home = makeHome({ "gateway.yaml": UTC, "spec/a.yaml": specOf("A", `end: ${END}`) });
  drop(home, "A", 7);
  home.gateway("run");
  addUser(home, "ann");
  const ann = await signedIn((await servePage(home)).url, "ann");
  const feedPage = async () => (await ann.get("/feeds/A")).text;
  expect([...(await feedPage()).matchAll(/title="([\d-]+): (late|expected)"/g)].map(([, date]) => date)).toEqual([END]);
  home.gateway("skip", "A", END, "--reason", "none");
  expect(wordsOf(await feedPage())).toMatch(new RegExp(`ended .* last date ${END}`));
});
