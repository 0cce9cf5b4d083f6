// A step's `to`, on a connection.
import { expect, test } from "vitest";
import { sqliteSource } from "../jobs/support.js";
import { CUSTOMER_SPEC, makeHome } from "../support/home.js";
import { inFolder } from "../support/stores.js";

function setUp(...steps: string[]) {
  const far = inFolder();
  const connections = { far: far.connection(), core: { url: "sqlite:core.db" } };
  const home = makeHome({
    "spec/c.yaml": `${CUSTOMER_SPEC}sources: [A, B]\n`,
    "spec/jobs/j.yaml": `job: J\nsteps: [${steps.map((step) => `{ ${step} }`).join()}]`,
    "gateway.yaml": JSON.stringify({ connections }),
  });
  return { far, home, run: () => home.gateway("jobs", "run", "J", "--date", "2009-07-01") };
}

test("each source's file, its control file and an extract all arrive", async () => {
  const { far, home, run } = setUp(
    'export: { entity: CUSTOMER, to: { connection: far, path: "{date}/all.jsonl" } }',
    "export: { entity: CUSTOMER@A, to: { connection: far, path: plain/ } }",
    'extract: { entity: N, connection: core, sql: "select 7 as n", to: { connection: far, path: n.txt } }',
  );
  sqliteSource(home, "create table t (n)");
  for (const source of ["A", "B"]) home.drop(`${source}.txt`, `CUSTOMER@${source}`, "20090701", ["ID|NAME", "1|Ada"]);
  home.gateway("run");
  expect(run().json).toMatchObject([{ status: "done" }]);
  expect(await far.paths()).toEqual([
    ...["A.jsonl", "A.jsonl.ctl", "B.jsonl", "B.jsonl.ctl"].map((ending) => `2009-07-01/all-${ending}`),
    "n.txt",
    "plain/CUSTOMER-A-20090701.txt",
  ]);
  expect(String(await far.read("n.txt"))).toMatch(/^N\|20090701\|1\|.*\nn\n7\n$/i);
});

test.each([
  ["export: { entity: CUSTOMER, to: { connection: core, path: a } }", "no sftp://, s3:// or file:// connection"],
  ['export: { entity: CUSTOMER, to: { connection: far, path: "{source}/" } }', "but not in a folder's"],
  ["extract: { entity: N, connection: core, sql: select 1, to: { connection: far, path: a/ } }", "Name a file."],
  ["sql: { connection: far, sql: select 1 }", "far holds files, and SQL needs a database"],
])("%s is refused", (step, message) => {
  expect(setUp(step).run()).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
