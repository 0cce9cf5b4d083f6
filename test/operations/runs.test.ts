import { rmSync } from "node:fs";
import { expect, it } from "vitest";
import { CUSTOMER_SPEC, makeHome } from "../support/home.js";

const jobInto = (table: string) => `job: MARTS\nsteps:
  - sql: { connection: target, sql: "create table if not exists ran (a); insert into ran values (1)" }
  - sql: { connection: target, sql: "insert into ${table} values (2)" }\n`;

it("gives a failed run up, even once its job has gone, and can still resume it", () => {
  const home = makeHome({ "spec/jobs/j.yaml": jobInto("nowhere") });
  const dismiss = (date: string, ...more: string[]) =>
    home.gateway("jobs", "dismiss", "marts", "--date", date, ...more);
  const alerts = () => home.gateway("alerts", "list").json.map(({ over }) => over);
  home.gateway("jobs", "run", "MARTS", "--date", "2009-07-01");
  expect([home.gateway("status").json.length, alerts()]).toEqual([1, [false]]);
  expect([dismiss("2009-07-01").status, dismiss("2009-07-02", "--reason", "x").status]).toEqual([2, 2]);

  rmSync(home.path("spec/jobs/j.yaml"));
  expect(dismiss("2009-07-01", "--reason", "no such table")).toMatchObject({
    status: 0,
    json: [{ status: "dismissed" }],
  });
  expect([home.gateway("status").json, alerts()]).toEqual([[], [true]]);
  expect(dismiss("2009-07-01", "--reason", "again").status).toBe(2);

  home.write("spec/jobs/j.yaml", jobInto("ran"));
  expect([home.gateway("jobs", "tick").json, home.gateway("jobs", "plan").json]).toEqual([[], []]);
  expect(home.gateway("jobs", "run", "MARTS", "--date", "2009-07-01").json).toMatchObject([{ id: 1, status: "done" }]);
  expect(home.query("select count(*) as n from ran")).toMatchObject([{ n: expect.toBeOneOf([2, "2"]) }]);
});

it("refuses a future date on a job with no window", () => {
  const home = makeHome({ "spec/jobs/j.yaml": jobInto("ran") });
  for (const dates of [
    ["--date", "2999-01-01"],
    ["--from", "2009-01-01", "--to", "2999-01-01"],
  ])
    expect(home.gateway("jobs", "run", "MARTS", ...dates)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("future"),
    });
  expect(home.gateway("jobs", "log").json).toEqual([]);
});

it("says of each alert whether its cause is over", () => {
  const spec = `${CUSTOMER_SPEC.replace("due: never\n", "")}sources: [A, B]\n`;
  const home = makeHome({ "spec/c.yaml": spec, "spec/broken.yaml": "entity: BROKEN\n" });
  const lasting = () =>
    home
      .gateway("alerts", "list")
      .json.flatMap(({ kind, subject, over }) => (over ? [] : `${kind} ${subject}`))
      .sort();
  for (const source of "AB") home.drop(`${source}1.txt`, `CUSTOMER@${source}`, "20090701", ["ID|NAME", "1|Ada"]);
  home.drop("bad.txt", "CUSTOMER@A", "20090702", ["ID|NAME", "x|Ada"]);
  home.gateway("run");
  expect(lasting()).toEqual(["fault files", "late CUSTOMER@A", "late CUSTOMER@B", "quarantined CUSTOMER@A"]);

  home.gateway("load", home.drop("../good.txt", "CUSTOMER@A", "20090702", ["ID|NAME", "1|Ada"]));
  home.gateway("skip", "CUSTOMER@A", "2009-07-03..2999-01-01", "--reason", "closed");
  expect(lasting()).toEqual(["fault files", "late CUSTOMER@B"]);
  home.gateway("skip", "CUSTOMER@B", "2009-07-02..2999-01-01", "--reason", "closed");
  rmSync(home.path("spec/broken.yaml"));
  home.gateway("run");
  expect(lasting()).toEqual([]);
});
