import { readdirSync, readFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { customers, homeOn, statusesOf } from "../conformance/support.js";
import { duckDb, hasDuckDb } from "../support/duckdb.js";
import { makeHome } from "../support/home.js";
import { describeTargets } from "../support/targets.js";

const SPEC = `entity: ITEM
mode: snapshot
key: [ID]
due: never
maxDeleted: 100%
decimalMark: ","
columns:
  ID: integer
  Full name: text
  PRICE: { type: decimal, scale: 2 }
  WIDE: { type: decimal, precision: 38, scale: 4 }
  LEVEL: float
  DAY: { type: date, format: dd/MM/yyyy }
  OPENS: time
  SEEN: { type: timestamp, zone: Europe/Warsaw }
  OK: boolean
`;
const LINES = [
  "ID|Full name|PRICE|WIDE|LEVEL|DAY|OPENS|SEEN|OK",
  '-9223372036854775808|" a ""b"" \\ 😀"|-0,05|-9999999999999999999999999999999999,9999|1e-300|01/01/0001|00:00|0001-01-01 00:00:00.000001|N',
  "0||||||||",
  "9007199254740993|Zoë|9999999999999,99|0,0001|0,30000000000000004|31/12/9999|23:59:59.999999|9999-12-31 23:59:59.999999|Y",
];
const TYPES = {
  ID: "BIGINT",
  "Full name": "VARCHAR",
  PRICE: "DECIMAL(15,2)",
  WIDE: "DECIMAL(38,4)",
  LEVEL: "DOUBLE",
  DAY: "DATE",
  OPENS: "TIME",
  SEEN: "TIMESTAMP",
  OK: "BOOLEAN",
};
const VALUES = [
  `-9223372036854775808| a "b" \\ 😀|-0.05|-${"9".repeat(34)}.9999|1e-300|0001-01-01|00:00:00|0001-01-01 00:00:00.000001|false`,
  "0||||||||",
  "9007199254740993|Zoë|9999999999999.99|0.0001|0.30000000000000004|9999-12-31|23:59:59.999999|9999-12-31 23:59:59.999999|true",
].map((line) => line.split("|").map((value) => value || null));

function loaded() {
  const home = makeHome({ "spec/item.yaml": SPEC });
  home.drop("1.txt", "ITEM", "2024-01-01", LINES);
  expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
  return home;
}

describe.skipIf(!hasDuckDb)("DuckDB", () => {
  describeTargets("reads an export back", (target) => {
    test("to the same values, as Parquet and as JSON Lines", async () => {
      const home = await homeOn(target, { "spec/item.yaml": SPEC });
      home.drop("1.txt", "ITEM", "2024-01-01", LINES);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
      for (const name of ["out.parquet", "out.jsonl"])
        expect(home.gateway("export", "ITEM", "-o", name).json).toMatchObject([{ count: 3 }]);
      const parquet = `'${home.path("out.parquet")}'`;
      const types = duckDb(`select column_name, column_type from (describe from ${parquet})`).map(Object.values);
      expect(types).toEqual(Object.entries(TYPES));
      const columns = Object.entries(TYPES).map(([name, type]) => `'${name}': '${type}'`);
      for (const table of [parquet, `read_json('${home.path("out.jsonl")}', columns = {${columns}})`])
        expect(duckDb(`select columns(*)::text from ${table}`).map(Object.values)).toEqual(VALUES);
    });
  });

  test("reads an export of several row groups, and one of no rows", () => {
    const home = makeHome();
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(120_000));
    home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(120_000));
    home.gateway("run");
    home.gateway("export", "CUSTOMER", "-o", "all.parquet");
    home.gateway("export", "CUSTOMER", "--changes", "-o", "none.parquet");
    const totals = (name: string) => duckDb(`select count(NAME) as n, sum(ID)::text as ids from '${home.path(name)}'`);
    expect(totals("all.parquet")).toEqual([{ n: 120_000, ids: "7200060000" }]);
    expect(totals("none.parquet")).toEqual([{ n: 0, ids: null }]);
  });
});

test("a Parquet export and its control file load back to the same rows", () => {
  const home = loaded();
  const other = makeHome({
    "spec/item.yaml": `${SPEC}hash: required\nmanifest: { name: "*.parquet", sidecar: "{name}.ctl" }`,
  });
  expect(home.gateway("export", "ITEM", "-o", other.path("inbox/items.parquet")).status).toBe(0);
  expect(other.gateway("run").json).toMatchObject([{ status: "loaded", date: "2024-01-01" }]);
  expect(other.exec(["export", "ITEM"]).stdout).toBe(home.exec(["export", "ITEM"]).stdout);
});

test("a job's export step writes changes as JSON Lines", () => {
  const home = loaded();
  home.drop("2.txt", "ITEM", "2024-01-02", [LINES[0], LINES[1], LINES[3], "5|Ada|1,5||2||||"]);
  home.gateway("run");
  home.write(
    "spec/jobs/out.yaml",
    'job: OUT\nsteps:\n  - export: { entity: ITEM, changes: true, to: "out/{date}.jsonl" }',
  );
  expect(home.gateway("jobs", "run", "OUT", "--date", "2024-01-02").json).toMatchObject([{ status: "done" }]);
  const [data, control] = home.list("out").map((name) => readFileSync(home.path(name), "utf8"));
  expect(data.split("\n").map((line) => line && JSON.parse(line))).toMatchObject([
    { ID: 0, CHANGE_TYPE: "D" },
    { ID: 5, "Full name": "Ada", PRICE: 1.5, WIDE: null, LEVEL: 2, CHANGE_TYPE: "I" },
    "",
  ]);
  expect(control).toMatch(/^ITEM\|20240102\|2\|[\da-f]{16}\n$/);
});

test.each(["out.parquet", "out.jsonl"])("%s is left as it was if its export fails", (name) => {
  const home = loaded();
  const path = home.write(`out/${name}`, "earlier");
  new Sqlite(home.path("data/ods.db")).exec("update item_history set price = 'free' where id = 0").close();
  expect(home.gateway("export", "ITEM", "-o", path)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("PRICE"),
  });
  expect([readdirSync(home.path("out")), readFileSync(path, "utf8")]).toEqual([[name], "earlier"]);
});
