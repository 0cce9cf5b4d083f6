import { describe, expect, onTestFinished, test } from "vitest";
import { makeHome } from "../support/home.js";
import { hasPostgres, startPostgres } from "../support/postgres-server.js";
import { administer, withUrl } from "../support/targets.js";
import { setSecret } from "./support.js";

const SALES_SPEC = `entity: SALES
mode: append
sources: jobs/sites.csv
due: never
columns: { SITE: text, OPERATOR: text, DAY: date, AMOUNT: { type: decimal, scale: 2 } }
`;
const JOB = `job: SALES
schedule: { retryEvery: 0s }
window: { start: 2009-07-01 }
steps:
  - extract: { sites: sites.csv, procedure: daily_sales, params: [operator, from, to], entity: SALES, parallel: 8 }
`;
const PROCEDURES = `
  create function daily_sales(who text, since date, upto date)
    returns table (site text, operator text, day date, amount numeric) language plpgsql as $$ begin
      raise log 'called at % from %', current_setting('application_name'), since;
      return query select upper(current_setting('application_name')), who, d::date, 1.500 from generate_series(since, upto, '1 day') d;
    end $$;
  create function daily_sales(since date, upto date)
    returns table (site text, operator text, day date, amount numeric) language sql as $$
      select * from daily_sales(null, since, upto) $$`;

/** Every third site has an operator. Those that `mayGoDown` have a database each, and the rest share one. */
async function setUp(count: number, mayGoDown: string[]) {
  const server = await startPostgres();
  onTestFinished(server.remove);
  const urlOf = (name: string) => withUrl(server.url, { pathname: name });
  const names = Array.from({ length: count }, (_, index) => `s${String(index + 1).padStart(3, "0")}`);
  await administer(urlOf("template1"), PROCEDURES);
  await administer(
    server.url,
    "create role etl login password 'right-one'",
    ...["shared", ...mayGoDown].map((name) => `create database ${name}`),
  );
  const siteUrl = (name: string) =>
    withUrl(urlOf(mayGoDown.includes(name) ? name : "shared"), { username: "", search: `application_name=${name}` });
  const rows = names.map((name, index) => `${name},${siteUrl(name)},sites,${index % 3 ? "" : "O'Neil"}`);
  const home = makeHome({
    "spec/sales.yaml": SALES_SPEC,
    "spec/jobs/sales.yaml": JOB,
    "spec/jobs/sites.csv": ["source,url,creds,operator", ...rows].join("\r\n"),
  });
  setSecret(home, "sites", "etl", "right-one");
  const log = async () => (await administer(server.url, "select pg_read_file('server.log') as log"))[0]!.log!;
  return {
    ...{ home, names, server, log },
    setUp: (sites: string[], isUp: boolean) =>
      administer(server.url, ...sites.map((name) => `alter database ${name} allow_connections ${isUp}`)),
    /** `SITE from DATE` for each call, by site. The log has even those that were rolled back. */
    calls: async () => (await log()).match(/(?<=LOG: {2}called at ).*/g)!.sort(),
    run: (date: string) => home.call("jobs", "run", "SALES", "--date", date),
  };
}

describe.skipIf(!hasPostgres)("sites", () => {
  test("of 156 with 5 down, 151 load, the retry calls just those 5, and nothing doubles", async () => {
    const down = ["s001", "s040", "s077", "s078", "s156"];
    const { home, names, setUp: setSites, calls, run } = await setUp(156, down);
    const loaded = () =>
      home.query(
        "select count(*) as n, count(distinct _source) as sites, count(operator) as operators from ods.sales",
      )[0];
    await setSites(down, false);
    expect((await run("2009-07-02")).status).toBe(1);
    expect(loaded()).toMatchObject({ n: 302, sites: 151 });
    const missing = home.gateway("status").json.find(({ job }) => job === "SALES").sites;
    expect(missing).toEqual(down.map((name) => ({ source: name.toUpperCase(), covered: null })));

    await setSites(down, true);
    expect((await home.call("jobs", "tick")).json).toMatchObject([{ status: "done", rows: 312 }]);
    expect(loaded()).toEqual({ n: 312, sites: 156, operators: 104 });
    expect(await calls()).toEqual(names.map((name) => `${name} from 2009-07-01`));
    expect(new Set(home.gateway("status").json.map(({ lastDate }) => lastDate))).toEqual(new Set(["2009-07-02"]));
  });

  test("one that was down catches up in its own window, and a changed password fails one login in all", async () => {
    const { home, server, setUp: setSites, calls, log, run } = await setUp(8, ["s002"]);
    await run("2009-07-01");
    await setSites(["s002"], false);
    await run("2009-07-02");
    await setSites(["s002"], true);
    expect((await run("2009-07-03")).status).toBe(0);
    expect((await calls()).filter((each) => /^s00[12]/.test(each))).toEqual([
      ...["s001 from 2009-07-01", "s001 from 2009-07-02", "s001 from 2009-07-03"],
      ...["s002 from 2009-07-01", "s002 from 2009-07-02"],
    ]);
    expect(home.query("select count(*) as n, sum(amount) as total from ods.sales")).toEqual([{ n: 24, total: 36 }]);
    expect((await home.call("jobs", "tick")).json).toEqual([]);

    await administer(server.url, "alter role etl password 'new-one'");
    await run("2009-07-04");
    await run("2009-07-04");
    expect((await log()).match(/password authentication failed/g)).toHaveLength(1);
  });
});
