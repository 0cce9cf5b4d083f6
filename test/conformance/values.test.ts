import { expect, test } from "vitest";
import { makeHome } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { customers, homeOn, statusesOf } from "./support.js";

const EXACT = `entity: EXACT
mode: snapshot
key: [WHOLE, WIDE, MOMENT, DAY, FLAG]
columns:
  WHOLE: integer
  WIDE: { type: decimal, precision: 38, scale: 2 }
  MOMENT: timestamp
  DAY: date
  FLAG: boolean
  PRICE: { type: decimal, scale: 2 }
  NOTE: { type: text, length: 2 }
`;

const READING = `entity: READING
mode: snapshot
key: [AT]
id: READING_ID
due: never
columns:
  AT: time
  LEVEL: float
  UNTIL: { type: time, format: HHmmss, min: "00:00" }
derive:
  HALF: { type: float, from: LEVEL / 2 }
`;

const ALARM = `entity: ALARM
mode: append
due: never
columns: { AT: time }
lookups:
  reading: { entity: READING, on: { AT: AT } }
derive:
  LEVEL: { type: float, from: reading.LEVEL }
  UNTIL: { type: time, from: reading.UNTIL }
`;

/** The ends of the range, the judge's own marks, and digits that a careless reader rounds the wrong way. */
const FLOATS = [
  0,
  0.1,
  0.30000000000000004,
  -1e300,
  1e300,
  Number.MAX_VALUE,
  1e-300,
  1e21,
  1e23,
  2 ** 53 + 2,
  5,
].concat(Array.from({ length: 60 }, (_, i) => Math.sin(i + 1) * 10 ** (9 * i - 270)));
const timeAt = (i: number) =>
  i === 1 ? "23:59:59.999999" : `${String(i % 24).padStart(2, "0")}:0${Math.floor(i / 24)}:00${i % 2 ? ".500000" : ""}`;

const WORDS = `entity: ORDER
mode: delta
key: [Key]
maxRejects: 5
columns:
  Key: text
  User: { type: text, length: 5 }
  Größe (cm): integer
  1st: text
`;

const PARENT =
  "entity: PARENT\nmode: snapshot\nkey: [CODE]\nid: PARENT_ID\ncolumns: { CODE: { type: text, length: 2 }, RATE: { type: decimal, precision: 20, scale: 2 } }";
const CHILD = `entity: CHILD
mode: append
maxRejects: 5
columns: { CODE: text, DAY: date }
lookups:
  parent: { entity: PARENT, on: { CODE: CODE }, asOf: DAY }
derive:
  PARENT_ID: { type: integer, from: parent.PARENT_ID }
  RATE: { type: decimal, scale: 2, from: parent.RATE }
`;

describeTargets("values", (target) => {
  // 02:30 on that day does not exist in Warsaw.
  test.each(["snapshot", "delta"])(
    "come back exactly under two time zones, and a %s opens no false version",
    async (mode) => {
      const home = await homeOn(target, { "spec/exact.yaml": EXACT.replace("snapshot", mode) });
      const header = "WHOLE|WIDE|MOMENT|DAY|FLAG|PRICE|NOTE";
      const spellings = {
        "Europe/Warsaw":
          "9007199254740993|-12345678901234567890.89|2026-03-29 02:30:00.123456|2026-03-29|Y|9999999999999.99|😀ż",
        "Pacific/Kiritimati":
          "+9007199254740993|(12345678901234567890.890)|2026-03-29T02:30:00.123456|29.03.2026|true|9,999,999,999,999.99|😀ż",
      };
      const wide = target.name === "sqlite" ? "wide_exact" : "wide";
      for (const [i, [TZ, line]] of Object.entries(spellings).entries()) {
        home.drop("exact.txt", "EXACT", `2024-01-0${i + 1}`, [header, line]);
        const [loaded] = home.exec(["run", "--json"], { env: { TZ } }).json;
        expect(loaded.counts).toMatchObject({ inserted: 1 - i, updated: 0, unchanged: i });
        for (const table of ["ods.exact_history", "imp.exact"]) {
          const query = `SELECT whole, ${wide} AS wide, moment, day, price, note FROM ${table}`;
          expect(home.exec(["query", "--json", query], { env: { TZ } }).json).toEqual([
            {
              whole: "9007199254740993",
              wide: "-12345678901234567890.89",
              moment: "2026-03-29 02:30:00.123456",
              day: "2026-03-29",
              price: 9999999999999.99,
              note: "😀ż",
            },
          ]);
        }
      }
    },
  );

  test("floats and times come back exactly, through a lookup, a repair, an export and a reconciliation", async () => {
    const home = await homeOn(target, { "spec/reading.yaml": READING, "spec/alarm.yaml": ALARM });
    const lines = (spell: (float: number) => string) => [
      "AT|LEVEL|UNTIL",
      ...FLOATS.map((float, i) => `${timeAt(i).replace(/00000$/, "")}|${spell(float)}|130509`),
      "12:34:56||",
    ];
    home.drop("1.txt", "READING", "2024-01-01", lines(String));
    home.drop(
      "2.txt",
      "READING",
      "2024-01-02",
      lines((float) => float.toExponential(19)),
    );
    home.drop("3.txt", "ALARM", "2024-01-02", ["AT", ...FLOATS.map((_, i) => timeAt(i))]);
    const result = home.gateway("run");
    expect(statusesOf(result, 0)).toEqual(["loaded", "loaded", "loaded"]);
    expect(result.json[1].counts).toMatchObject({ inserted: 0, updated: 0, unchanged: FLOATS.length + 1 });

    const rows = FLOATS.map((level, i) => ({ at: timeAt(i), level, until: "13:05:09" }));
    const read = (table: string) => home.query(`SELECT "at", "level", "until" FROM ${table} ORDER BY _line`);
    const expectRows = () => {
      expect(read("ods.reading")).toEqual([...rows, { at: "12:34:56", level: null, until: null }]);
      expect(read("imp.alarm")).toEqual(rows);
    };
    expectRows();
    expect(home.query(`SELECT half FROM ods.reading WHERE "level" = 5`)).toEqual([{ half: 2.5 }]);
    expect(home.gateway("rebuild", "READING", "--yes").status).toBe(0);
    expectRows();
    expect(home.gateway("reconcile").status).toBe(0);

    expect(home.gateway("export", "READING", "-o", "out.txt")).toMatchObject({ status: 0, stderr: "" });
    const other = makeHome({ "spec/reading.yaml": READING });
    expect(statusesOf(other.gateway("load", home.path("out.txt")), 0)).toEqual(["loaded"]);
    const sorted = `SELECT "at", "level", "until", half FROM ods.reading ORDER BY "at"`;
    expect(other.query(sorted)).toEqual(home.query(sorted));
  });

  test("keys are case-sensitive, names may be any word, and a rejected record is kept whatever it holds", async () => {
    const home = await homeOn(target, { "spec/order.yaml": WORDS });
    const header = "Key|User|Größe (cm)|1st";
    const keys = ["abc", "ABC", "äbc", "ss", "ß", "😀", "😁", "a'b\\%22"];
    const bad = ["x|\0|1|", `y|${"😀".repeat(3000)}|1|`, `zz|${"😀".repeat(3000)}|1|`];
    home.drop("1.txt", "ORDER", "2024-01-01", [header, ...keys.map((key) => `${key}|old|1|`), ...bad]);
    home.drop("2.txt", "ORDER", "2024-01-02", [header, "ABC|new|1|", "Abc|new|1|", "😁|old|1|", "a'b\\%22|old|1|"]);
    const result = home.gateway("run");
    expect(statusesOf(result, 0)).toEqual(["loaded", "loaded"]);
    expect(result.json.map(({ counts }) => counts)).toMatchObject([
      { inserted: 8, rejected: 3 },
      { inserted: 1, updated: 1, unchanged: 2 },
    ]);
    expect(await home.rows(`SELECT "user", "größe_cm", "1st" FROM ods."order" WHERE "key" = 'abc'`)).toEqual([
      ["old", "1", null],
    ]);
    expect(
      (await home.rows("SELECT line, record FROM ods.gateway_rejects ORDER BY line")).map(([line, record]) => [
        line,
        record!.slice(0, 2),
      ]),
    ).toEqual([
      ["11", "x|"],
      ["12", "y|"],
      ["13", "zz"],
    ]);
  });

  test("a lookup finds the version of its day, and never a key that it only resembles", async () => {
    const home = await homeOn(target, { "spec/parent.yaml": PARENT, "spec/child.yaml": CHILD });
    home.drop("p1.txt", "PARENT", "2024-01-01", ["CODE|RATE", "ab|1.10", "cd|2.20"]);
    home.drop("p2.txt", "PARENT", "2024-01-02", ["CODE|RATE", "cd|3.30", "ab|1.10"]);
    home.drop("c.txt", "CHILD", "2024-01-02", [
      "CODE|DAY",
      "cd|2024-01-01",
      "cd|2024-01-02",
      "AB|2024-01-02",
      "abcde|2024-01-02",
    ]);
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded", "loaded", "loaded"]);
    expect(home.query("SELECT parent_id, rate FROM ods.child ORDER BY _line")).toEqual([
      { parent_id: 2, rate: 2.2 },
      { parent_id: 2, rate: 3.3 },
    ]);
    expect(await home.rows("SELECT code FROM ods.gateway_rejects")).toEqual([["no-parent"], ["no-parent"]]);
  });

  test("files large enough for the faster ways of writing give the same tables", async () => {
    const home = await homeOn(target);
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(30_000));
    home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(29_000, "Ben"));
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded", "loaded"]);
    const totals = (table: string) =>
      home.rows(`SELECT name, count(*) AS n, sum(id) AS ids FROM ${table} GROUP BY name ORDER BY name`);
    const [ada, ben] = [
      ["Ada", "30000", "450015000"],
      ["Ben", "29000", "420514500"],
    ];
    expect([await totals("ods.customer_history"), await totals("ods.customer"), await totals("imp.customer")]).toEqual([
      [ada, ben],
      [ben],
      [ben],
    ]);
  });

  test("a query that would write, or is wrong, is a usage error", async () => {
    const home = await homeOn(target);
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(2));
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
    for (const text of [
      "DELETE FROM imp.customer",
      "SELECT 1; DELETE FROM imp.customer",
      "COMMIT",
      "SELECT absent FROM ods.customer",
    ]) {
      expect(home.gateway("query", text).status, text).toBe(2);
    }
    expect(home.query("SELECT count(*) AS n FROM imp.customer")).toEqual([{ n: 2 }]);
  });
});
