import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { makeHome, until } from "../support/home.js";
import { administer, describeTargets } from "../support/targets.js";
import { startWebServer } from "../support/web-server.js";
import { ACCOUNT_SPEC, daysAgo, FX_SPEC, setSecret, sqliteSource } from "./support.js";

const CORE = 'connections: { core: { url: "sqlite:core.db" } }\n';
const ACCOUNTS = `create table account (id, balance, changed);
  insert into account values (1, 0.1, '2009-07-01 10:00'), (2, 0.2, '2009-07-02 23:59'), (3, 5, '2009-07-03 00:00')`;
const EXTRACT = `extract: { connection: core, entity: ACCOUNT, sql: "select id, balance from account where changed >= :from and changed < :until"`;

function homeWith(job: string, settings = "") {
  const files = { "spec/account.yaml": ACCOUNT_SPEC, "spec/fx.yaml": FX_SPEC, "spec/jobs/job.yaml": `job: J\n${job}` };
  const home = makeHome({ ...files, "gateway.yaml": CORE + settings });
  const run = (date: string, ...more: string[]) => home.call("jobs", "run", "J", "--date", date, ...more);
  return { home, run, core: sqliteSource(home, ACCOUNTS) };
}

describeTargets(
  "a job",
  (target) => {
    test("that is killed in step 3 resumes there with the same window", async () => {
      let hangs = true;
      const server = await startWebServer((_, out) => hangs || out.end("ID,BALANCE\n9,9.00\n"));
      const { home, run, core } = homeWith(
        `window: { start: 2009-07-01 }
steps:
  - ${EXTRACT} }
  - sql: { connection: target, file: marts.sql }
  - download: { url: "${server.url}/{from}/{to}", entity: EXTRA }
  - export: { entity: ACCOUNT, changes: true, to: "outbox/account-{date:yyyyMMdd}.txt" }`,
        (await target.fresh()).yaml,
      );
      home.write("spec/extra.yaml", ACCOUNT_SPEC.replace("ACCOUNT", "EXTRA"));
      const between = target.name === "mssql" ? "\nGO\n" : ";\n";
      const marts = [
        "-- Don't run this twice; :see below\ncreate table ods.mart (day date, accounts int)",
        "insert into ods.mart select :date, count(*) from ods.account where id in (select id from imp.account)",
        "create view ods.rich as select id from ods.account where balance > 0.15",
      ];
      home.write("spec/jobs/marts.sql", marts.join(between));

      const first = home.start(["jobs", "run", "J", "--date", "2009-07-02"]);
      await until(() => server.requests.length === 1 || first.child.exitCode !== null, 60_000);
      expect(await run("2009-07-02")).toMatchObject({ status: 1, stderr: expect.stringContaining("already running") });
      first.child.kill("SIGKILL");
      await first.done;
      expect((await home.call("jobs", "log")).json).toMatchObject([
        { status: "failed", error: expect.stringContaining("died") },
      ]);

      hangs = false;
      core.exec("update account set balance = 99");
      home.write(
        "spec/jobs/job.yaml",
        readFileSync(home.path("spec/jobs/job.yaml"), "utf8").replace("2009-07-01", "2009-06-01"),
      );
      expect((await home.call("jobs", "tick")).json).toMatchObject([
        { status: "done", from: "2009-07-01", to: "2009-07-02" },
      ]);
      expect(server.requests.map(({ url }) => url)).toEqual(Array(2).fill("/2009-07-01/2009-07-02"));
      const [{ steps }] = home.gateway("jobs", "log").json;
      expect(steps.map(({ step, status }: any) => `${step} ${status}`)).toEqual([
        "1 done",
        "2 done",
        "3 failed",
        "3 done",
        "4 done",
      ]);
      expect(home.query("select day, accounts, id from ods.mart, ods.rich")).toEqual([
        { day: "2009-07-02", accounts: 2, id: 2 },
      ]);
      expect(readFileSync(home.path("outbox/account-20090702.txt"), "utf8")).toMatch(
        /^ACCOUNT\|.*\nID\|BALANCE\n1\|0.10\n2\|0.20\n$/,
      );
      expect(home.gateway("alerts").json).toMatchObject([{ kind: "job-failed", subject: "J" }]);
    });

    test("commits a step on the target with its mark, or neither", async () => {
      const { home, run } = homeWith(
        "steps:\n  - sql: { connection: target, file: marts.sql }",
        (await target.fresh()).yaml,
      );
      home.write("spec/jobs/marts.sql", "create table ods.mart (n int)");
      await run("2009-07-01");
      home.write("spec/jobs/marts.sql", "insert into ods.mart values (1); insert into ods.missing values (1)");
      expect((await run("2009-07-02")).status).toBe(1);
      home.write("spec/jobs/marts.sql", "insert into ods.mart values (2)");
      expect((await run("2009-07-02")).json).toMatchObject([{ status: "done", rows: 1 }]);

      // As a crash between the target's commit and the home's leaves it.
      const control = sqliteSource(home, `attach '${home.path("data/control.db")}' as home`);
      control.exec(
        "update job_runs set status = 'running' where id = 2; update job_steps set status = 'running' where id = 3",
      );
      expect((await home.call("jobs", "tick")).json).toMatchObject([{ status: "done" }]);
      expect(home.query("select n from ods.mart")).toEqual([{ n: 2 }]);
    });
  },
  ["sqlite", "postgres", "mssql"],
);

describeTargets(
  "a source",
  (target) => {
    test("gives exact values by query and by procedure, and takes calls", async () => {
      const { url } = (await target.fresh()).config as { url: string };
      const isPostgres = target.name === "postgres";
      const select = "select id, amount, seen, note from t where seen >= @a and seen < @b";
      await administer(
        url,
        `create table t (id bigint, amount decimal(38,10), seen ${isPostgres ? "timestamp" : "datetime2"}, note ${isPostgres ? "text" : "nvarchar(40)"})`,
        `insert into t values (9007199254740993, 1234567890123456789012345678.0123456789, '2009-07-01 23:59:59.123456', N' a|"ż"\n:to'), (2, 2, '2009-07-02', null)`,
        isPostgres
          ? `create function changed(a date, b date) returns setof t language sql as $$ ${select.replaceAll("@", "")} $$`
          : `create procedure changed @a date, @b date as ${select}`,
        isPostgres
          ? "create procedure mark(day date) language sql as $$ delete from t where seen > day $$"
          : "create procedure mark @day date as delete from t where seen > @day",
      );
      const query = select.replace("@a", ":from").replace("@b", ":until");
      const home = makeHome({
        "gateway.yaml": `connections: { core: { url: "${url}" } }`,
        "spec/jobs/job.yaml": `job: J
ready: { connection: core, sql: "select count(*) from t where seen >= :until" }
steps:
  - extract: { connection: core, entity: T, to: out/query.txt, sql: "${query} and note <> ':nothing';",
      control: "select count(*), sum(amount) from t where seen < :until" }
  - extract: { connection: core, entity: T, to: out/procedure.txt, procedure: changed, params: [from, until] }
  - sql: { connection: core, procedure: mark, params: [date] }`,
      });
      expect(home.exec(["jobs", "run", "J", "--date", "2009-07-02"]).stdout).toContain("not-ready");
      expect(
        home.exec(["jobs", "run", "J", "--date", "2009-07-01"], { env: { TZ: "Pacific/Auckland" } }),
      ).toMatchObject({ status: 0 });
      for (const name of ["query", "procedure"]) {
        expect(readFileSync(home.path(`out/${name}.txt`), "utf8").replace(/\|\w{16}\n/, "\n")).toBe(
          'T|20090701|1\nid|amount|seen|note\n9007199254740993|1234567890123456789012345678.0123456789|2009-07-01 23:59:59.123456|" a|""ż""\n:to"\n',
        );
      }
      expect(await administer(url, "select id from t")).toEqual([]);
    });

    test.runIf(target.name === "postgres")("gives the rows of a routine's cursor, for a range by hand", async () => {
      const { url } = (await target.fresh()).config as { url: string };
      const open = "begin open c for select n, since from generate_series(1, 40) n; end";
      await administer(
        url,
        `create function f(since date, out c refcursor) language plpgsql as $$ ${open} $$`,
        `create procedure p(since date, out c refcursor) language plpgsql as $$ ${open} $$`,
      );
      const home = makeHome({
        "gateway.yaml": `connections: { core: { url: "${url}" } }`,
        "spec/jobs/job.yaml": `job: J
window: { start: 2009-01-01 }
steps:
  - extract: { connection: core, entity: T, to: f.txt, procedure: f, params: [from] }
  - extract: { connection: core, entity: T, to: p.txt, procedure: p, params: [from, cursor] }`,
      });
      home.gateway("jobs", "run", "J", "--date", "2009-07-01", "--from", "2009-06-01", "--to", "2009-06-02");
      for (const name of ["f.txt", "p.txt"]) {
        expect(readFileSync(home.path(name), "utf8")).toMatch(
          /^T\|20090601..20090602\|40\|\w+\nn\|since\n1\|2009-06-01\n/,
        );
      }
    });

    test.runIf(target.name === "postgres")("that refuses a password under serve makes one message", async () => {
      const { url } = (await target.fresh()).config as { url: string };
      const hook = await startWebServer((_, out) => out.end());
      const home = makeHome({
        "gateway.yaml": `web: { port: 0 }\nalerts: { webhook: { url: "${hook.url}" } }`,
        "spec/jobs/sites.csv": `source,url,creds\nREFUSES,${url},etl\nSLOW,${url},`,
        "spec/jobs/job.yaml": `job: J\nschedule: { at: "00:00" }\nsteps:\n  - sql: { sites: sites.csv, sql: "select pg_sleep(2)" }`,
      });
      setSecret(home, "etl", "nobody", "wrong-one");
      home.start(["serve"]);
      await until(() => hook.requests.length > 0);
      expect(hook.requests[0]!.body).toMatch(/^(?=.*job-failed).*credential-refused/);
    });

    test.runIf(target.name === "postgres")("that hangs fails the step at its time limit", async () => {
      const { url } = (await target.fresh()).config as { url: string };
      const home = makeHome({
        "gateway.yaml": `connections: { core: { url: "${url}" } }`,
        "spec/jobs/job.yaml": `job: J\nsteps:\n  - sql: { connection: core, sql: "select pg_sleep(5)", timeLimit: 300ms }`,
      });
      expect(home.gateway("jobs", "run", "J").json[0].error).toContain("timeLimit");
    });
  },
  ["postgres", "mssql"],
);

describe("an extract", () => {
  test("must match the source's control totals", async () => {
    const control = (where: string) => `, control: "select count(*), sum(balance) from account where ${where}" }`;
    const { home, run } = homeWith("");
    const tryWith = async (where: string) => {
      home.write(
        "spec/jobs/job.yaml",
        `job: J\nwindow: { start: 2009-07-01 }\nsteps:\n  - ${EXTRACT}${control(where)}`,
      );
      return (await run("2009-07-02")).json[0];
    };
    expect((await tryWith("1")).error).toContain(
      "has 2 rows, which differs from the source's control count. That is 3.",
    );
    expect((await tryWith("id > 1")).error).toMatch(/sum of balance differs.* It is 0\.3, and the source gives 5\.2\./);
    expect(home.gateway("files").json).toEqual([]);
    expect(await tryWith("changed < :until")).toMatchObject({ status: "done", rows: 2 });
  });

  test("is spelt as the entity's spec expects", async () => {
    const sql =
      "select 1 as id, 1.5 as balance, '2009-06-30' as opened, 'ż' as name, 1e-7 as dose, '08:30:00' as opens";
    const { home, run } = homeWith(`steps:\n  - extract: { connection: core, entity: ACCOUNT, sql: "${sql}" }`);
    const settings =
      "  OPENED: { type: date, format: dd/MM/yyyy }\n  NAME: text\n  DOSE: float\n  OPENS: { type: time, format: HHmm }\ndelimiter: ;\ndecimalMark: ','\nencoding: windows-1250";
    home.write("spec/account.yaml", ACCOUNT_SPEC + settings);
    await run("2009-07-01");
    expect(home.query("select balance, opened, name, dose, opens from ods.account")).toEqual([
      { balance: 1.5, opened: "2009-06-30", name: "ż", dose: 1e-7, opens: "08:30:00" },
    ]);
  });

  test("that is held waits without being fetched again, and its job goes on once it has loaded", async () => {
    const { home, run, core } = homeWith(
      `steps:\n  - ${EXTRACT} }\n  - sql: { connection: core, sql: delete from account }`,
    );
    home.drop("first.txt", "ACCOUNT", "20090701", ["ID|BALANCE"]);
    home.gateway("run");
    expect(await run("2009-07-03")).toMatchObject({ status: 0, json: [{ status: "waiting" }] });
    home.drop("second.txt", "ACCOUNT", "20090702", ["ID|BALANCE"]);
    home.gateway("run");
    expect((await home.call("jobs", "tick")).json).toMatchObject([{ status: "done" }]);
    expect(home.gateway("files").json).toHaveLength(3);
    expect(core.prepare("select * from account").all()).toEqual([]);
  });
});

test("an export of an entity that its job does not load waits for the run's date", () => {
  const home = makeHome({
    "spec/fx.yaml": FX_SPEC,
    "spec/jobs/out.yaml": 'job: OUT\nsteps:\n  - export: { entity: FX, to: "outbox/{date}.txt" }',
  });
  const statusAfter = (date: string) => {
    home.gateway("load", home.drop("fx.tmp", "FX", date, ["CURRENCY|RATE", "EUR|4"]));
    return home.gateway("jobs", "run", "OUT", "--date", "2009-07-02").json[0].status;
  };
  expect(["2009-07-01", "2009-07-02"].map(statusAfter)).toEqual(["not-ready", "done"]);
  expect(readFileSync(home.path("outbox/2009-07-02.txt"), "utf8")).toMatch(/^FX\|20090702\|/);
});

test("a run that began at the window's start does so again on --restart", () => {
  const home = makeHome({
    "spec/jobs/j.yaml":
      'job: J\nwindow: { start: 2009-07-01 }\nsteps: [{ sql: { connection: target, sql: "create table if not exists t (n)" } }]',
  });
  const from = (...args: string[]) => home.gateway("jobs", "run", "J", "--date", ...args).json[0].from;
  from("2009-07-02");
  expect([from("2009-07-03", "--init"), from("2009-07-03", "--restart")]).toEqual(["2009-07-01", "2009-07-01"]);
});

test("a job waits for the feeds that it needs, and a finished date runs again only on --restart", async () => {
  const { home, run, core } = homeWith(
    `schedule: { at: "00:00", retryEvery: 0s }\nready: { loaded: [FX] }
steps:\n  - sql: { connection: core, sql: "insert into account (changed) values (:date)" }`,
    "timezone: UTC",
  );
  const calls = () => core.prepare("select count(*) from account where id is null").pluck().get();
  expect(home.gateway("jobs", "plan", "--days", "1").json).toMatchObject([
    { date: daysAgo(1), status: "due" },
    { date: daysAgo(0) },
  ]);
  expect(home.gateway("jobs", "tick")).toMatchObject({ status: 0, json: [{ status: "not-ready" }] });
  home.drop("fx.txt", "FX", daysAgo(1), ["CURRENCY|RATE", "EUR|4"]);
  home.gateway("run");
  home.gateway("jobs", "tick");
  await run(daysAgo(1));
  expect(calls()).toBe(1);
  await run(daysAgo(1), "--restart");
  expect(calls()).toBe(2);
  expect(home.gateway("jobs", "list").json).toMatchObject([
    { job: "J", covered: daysAgo(1), next: `${daysAgo(-1)} 00:00` },
  ]);
});
