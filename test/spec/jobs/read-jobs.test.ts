import { expect, test } from "vitest";
import { readJobs } from "../../../src/spec/jobs/read-jobs.js";
import { readSpecs } from "../../../src/spec/read-specs.js";
import { readSettings } from "../../../src/spec/settings.js";
import { ACCOUNT_SPEC, FX_SPEC } from "../../jobs/support.js";
import { makeHome } from "../../support/home.js";

function read(job: string, more: Record<string, string> = {}) {
  const { dir } = makeHome({
    "gateway.yaml":
      'connections: { core: { url: "oracle://core/BANK", creds: core } }\ncalendars: { bank: { days: workdays } }',
    "spec/account.yaml": ACCOUNT_SPEC,
    "spec/fx.yaml": FX_SPEC,
    "spec/sales.yaml": `${ACCOUNT_SPEC.replace("ACCOUNT", "SALES")}sources: jobs/sites.csv`,
    "spec/jobs/sites.csv": "source,url,creds,Operator\nDEL01,mssql://del/pos,pos,",
    "spec/jobs/marts.sql": "\ufeffdelete from ods.mart where day = :date;\r\n",
    "spec/jobs/j.yaml": `job: morning\n${job}`,
    ...more,
  });
  const settings = readSettings(dir);
  return readJobs(dir, settings, readSpecs(dir, settings));
}

test("a job with every kind of step", () => {
  const { jobs, broken } = read(`schedule: { calendar: bank, at: 6:00, retryEvery: 20m, until: "10:05" }
ready: { connection: core, sql: "select 1 from eod where day = :date" }
window: { start: 1900-01-01, overlap: 2d }
steps:
  - download: { url: "https://rates.example.com/fx?day={date:dd.MM.yyyy}", entity: account }
  - extract: { connection: core, procedure: bank.changed, params: [from, until, cursor], entity: ACCOUNT }
  - extract: { sites: sites.csv, procedure: "[dbo].daily_sales", params: [Operator, from, to], entity: SALES, parallel: 8 }
  - sql: { connection: target, file: marts.sql }
  - export: { entity: SALES, changes: true, to: "outbox/{source}-{date:yyyyMMdd}.txt" }`);
  expect(broken).toEqual([]);
  expect(jobs.get("MORNING")).toMatchObject({
    ...{ schedule: { at: "06:00", until: "10:05" }, retryEvery: 1_200_000, retries: 3, window: { overlapDays: 2 } },
    steps: ["download", "extract", "extract", "sql", "export"].map((kind) => ({ kind })),
  });
});

test.each([
  ["extract: { connection: core, sql: select 1, entity: FX }\nwindow: { start: 2000-01-01 }", "FX is a snapshot"],
  ["extract: { connection: cor, sql: select 1, entity: FX }", "Did you mean core?"],
  ["extract: { connection: core, sql: select 1, entity: ACOUNT }", "Did you mean ACCOUNT?"],
  ["extract: { connection: core, sql: 'select :day', entity: FX }", "no parameter day"],
  ["extract: { connection: core, sql: select 1; select 2, entity: FX }", "one statement"],
  ["extract: { connection: core, sql: select 1, entity: SALES }", "SALES@DEL01"],
  ["extract: { connection: core, procedure: 'p; drop table t', entity: FX }", "a procedure's name"],
  ["extract: { sites: sites.csv, sql: select 1, entity: FX }", "needs sources"],
  ["extract: { sites: sites.csv, sql: 'select :creds', entity: SALES }", "no parameter creds"],
  ["extract: { sites: sites.csv, sql: select 1, entity: SALES, to: out.txt }", "{source}"],
  ["export: { entity: SALES, to: 'out/{source}/sales.txt' }", "not in a folder's"],
  ["sql: { connection: target, procedure: p }", "SQLite has no procedures"],
  ["sql: { connection: target, file: gone.sql }", "gone.sql cannot be read"],
  ["sql: { connection: target }", "one of sql, file or procedure"],
  ["download: { url: 'https://example.com/{day}' }", "{day} has no value"],
  ["download: { url: 'file:///rates.csv' }", "https://"],
])("%s is an error with its line", (step, message) => {
  const [broken] = read(`steps:\n  - ${step}`).broken;
  expect(broken).toMatchObject({ job: "MORNING", message: expect.stringMatching(/^spec\/jobs\/j.yaml line 3: /) });
  expect(broken!.message).toContain(message);
});

test("of two files for one job, neither is used", () => {
  const steps = "steps:\n  - sql: { connection: target, sql: select 1 }";
  const { jobs, broken } = read(steps, {
    "spec/jobs/copy.yaml": `job: MORNING\n${steps}`,
    "spec/jobs/other.yaml": `job: OTHER\n${steps}`,
  });
  expect([[...jobs.keys()], broken.length]).toEqual([["OTHER"], 2]);
});
