import { appendFileSync, rmSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { homeOn, type AuditHome } from "./support.js";

const CUSTOMER = `entity: CUSTOMER
mode: snapshot
key: [ID]
id: CUSTOMER_KEY
due: never
maxRejects: 5
reconcile: { by: [REGION] }
columns:
  ID: integer
  REGION: text
  SCORE: { type: decimal, scale: 2 }
  WIDE: { type: decimal, scale: 4, precision: 30 }
  ACTIVE: boolean
  SEEN: timestamp
`;
const NAMES = "ID|REGION|SCORE|WIDE|ACTIVE|SEEN";
const ONE = "1|North|0.10|12345678901234567890.1234|Y|2026-01-01 10:00:00.5";

function loadThreeDays(home: AuditHome) {
  home.load(
    ["CUSTOMER", "2026-01-01", NAMES, ONE, "2|South|0.20||N|", "3|South|3||N|", "4||4|||"],
    ["CUSTOMER", "2026-01-02", NAMES, ONE, ONE, "2|South|0.25||N|", "3|South|junk||N|"],
    ["CUSTOMER", "2026-01-03", NAMES, "4||4|0.0001||", ONE, "2|North|0.20||N|", "3|South|3||N|"],
  );
}

function reconcile(home: AuditHome, status: number, ...args: string[]) {
  const result = home.gateway("reconcile", ...args);
  expect(result, JSON.stringify(result.json.map((each) => [each.findings, each.differences]))).toMatchObject({
    status,
    stderr: "",
  });
  return result.json.at(-1);
}

const measuresOf = (result: any, role: string) =>
  Object.fromEntries(
    result.tables.find(({ table }: any) => table === role).measures.map((m: any) => [m.name, [m.archive, m.stored]]),
  );

const named = ({ differences }: any) =>
  differences.map((d: any) =>
    [d.table, d.kind, ...Object.values(d.key), ...d.columns.map((c: any) => c.column)].join(" "),
  );

function prune(home: AuditHome, where: string) {
  const db = new Sqlite(home.path("data/control.db"));
  for (const path of db.prepare<[], string>(`select path from files where ${where}`).pluck().all())
    rmSync(home.path(path));
  db.exec(`update files set path = null where ${where}`).close();
}

describeTargets("reconcile", (target) => {
  test("agrees, with exact figures, and then names each thing that was changed by hand", async () => {
    const home = await homeOn(target, { customer: CUSTOMER });
    expect(reconcile(home, 0)).toMatchObject({ status: "agrees", loads: 0 });
    loadThreeDays(home);
    const sound = reconcile(home, 0);
    expect(sound).toMatchObject({ status: "agrees", loads: 3, filesRead: 3, unchecked: [] });
    expect(measuresOf(sound, "current")).toMatchObject({
      rows: ["4", "4"],
      "sum of SCORE": ["7.30", "7.30"],
      "sum of WIDE": ["12345678901234567890.1235", "12345678901234567890.1235"],
      "NULLs in SEEN": ["3", "3"],
      "rows with REGION = North": ["2", "2"],
      "rows with REGION = NULL": ["1", "1"],
    });
    expect(measuresOf(sound, "history").rows).toEqual(["7", "7"]);

    await home.byHand(
      "update ods.customer_history set score = 0.26 where id = 2 and score = 0.25",
      "update ods.customer_history set customer_key = 99 where id = 1",
      "delete from ods.customer_history where id = 3",
      "update ods.customer_history set _valid_to = '2026-01-03' where id = 4 and _valid_to is not null",
      "insert into ods.customer_history (id, region, _valid_from) values (7, 'North', '2026-01-03')",
      "update imp.customer set region = 'north' where id = 2",
      "insert into imp.customer (id, _line) select id, _line from imp.customer where id = 4",
    );
    const result = reconcile(home, 1, "customer");
    expect(
      named(result)
        .filter((name: string) => !name.startsWith("import changed 4"))
        .sort(),
    ).toEqual([
      "current added 7",
      "current changed 1 CUSTOMER_KEY",
      "current missing 3",
      "history changed 2 SCORE",
      "history changed 4 _valid_to",
      "import added 4",
      "import changed 2 REGION",
    ]);
    expect(result.differences).toContainEqual(
      expect.objectContaining({
        date: "2026-01-02",
        line: 5,
        columns: [{ column: "SCORE", archive: "0.25", stored: "0.26" }],
      }),
    );
    expect(measuresOf(result, "current")["sum of SCORE"]).toEqual(["7.30", "4.30"]);
    expect(measuresOf(result, "import")["duplicate keys"]).toEqual(["0", "1"]);
    expect(home.exec(["reconcile"]).stdout).toContain('SCORE is "0.26", and should be "0.25"');
  });

  test("names a row that was copied by hand, line and all, though its file is gone", async () => {
    const home = await homeOn(target, { customer: CUSTOMER });
    home.load(["CUSTOMER", "2026-01-01", NAMES, ONE, "2|South|0.20||N|", "3|South|3||N|"]);
    prune(home, "date = '2026-01-01'");
    await home.byHand(
      "insert into ods.customer_history (id, _load_id, _line, _valid_from, _hash) " +
        "select 99, _load_id, _line, _valid_from, _hash from ods.customer_history where id = 1",
    );
    const result = reconcile(home, 1);
    expect(named(result)).toContainEqual(expect.stringMatching(/^current added (1|99)$/));
    expect(result.findings).toContainEqual(expect.stringContaining("added 3 rows, but the table has 4"));
  });

  test("raises no alarm after deltas, deletions, sources, added and wider columns, and pruning", async () => {
    const spec = (more: string) => `entity: SALE
mode: delta
key: [NO]
sources: [A, B]
due: never
import: changes
maxRejects: 50%
deleteWhen: OP = 'D'
columns:
  NO: text
  OP: text
${more}`;
    const home = await homeOn(target, { sale: spec("  TOTAL: { type: decimal, scale: 2 }\n") });
    home.load(
      ["SALE@A", "2026-01-01", "NO|OP|TOTAL", "x||1.10", "y||2", "z||3", "v||5"],
      ["SALE@B", "2026-01-01", "NO|OP|TOTAL", "x||7", "X||8"],
      ["SALE@A", "2026-01-02", "NO|OP|TOTAL", "x|D|", "y||2.5", "q|D|", "w||1", "w||2", "z||3"],
    );
    home.write("spec/sale.yaml", spec("  TOTAL: { type: decimal, scale: 3, precision: 20 }\n  NOTE: text\n"));
    home.load(["SALE@A", "2026-01-03", "NO|OP|TOTAL|NOTE", "x||1.125|back", "z||3|", "y|D||"]);
    expect(measuresOf(reconcile(home, 0), "current")["sum of TOTAL"]).toEqual(["24.125", "24.125"]);
    expect(measuresOf(reconcile(home, 0, "sale@b"), "import").rows).toEqual(["2", "2"]);

    prune(home, "date = '2026-01-02'");
    expect(reconcile(home, 0)).toMatchObject({ filesRead: 3 });
    prune(home, "date = '2026-01-01'");
    expect(reconcile(home, 0).unchecked).toEqual([
      expect.stringMatching(/^SALE@A: Each of 2 files for 2026-01-01..2026-01-02 has been pruned/),
      expect.stringMatching(/^SALE@B: .* the import table was not checked/),
    ]);
    await home.byHand(
      "update ods.sale_history set note = 'x' where no = 'z'",
      "delete from ods.sale_history where no = 'v'",
    );
    const result = reconcile(home, 1);
    expect(named(result)).toContain("current changed z _valid_to");
    expect(result.findings).toContainEqual(expect.stringContaining("added 4 rows, but the table has 3"));
  });

  test("sees parents as each load saw them", async () => {
    const home = await homeOn(target, {
      rate: "entity: RATE\nmode: delta\nkey: [CODE]\ncalendar: any\ndue: never\ncolumns: { CODE: text, RATE: integer }\n",
      deal: `entity: DEAL
mode: append
due: never
maxRejects: 5
columns: { CODE: text, DAY: date }
lookups:
  byFile: { entity: RATE, on: { CODE: CODE } }
  byDay: { entity: RATE, on: { CODE: CODE }, asOf: DAY, missing: allow }
  newest: { entity: RATE, on: { CODE: CODE }, asOf: latest, missing: allow }
derive:
  A: { type: integer, from: byFile.RATE }
  B: { type: integer, from: byDay.RATE }
  C: { type: integer, from: newest.RATE }
`,
    });
    home.load(
      ["RATE", "2026-01-01", "CODE|RATE", "x|1"],
      ["DEAL", "2026-01-05", "CODE|DAY", "x|2026-01-09", "x|2026-01-09", "y|"],
    );
    home.load(["RATE", "2026-01-06", "CODE|RATE", "x|2", "y|5"], ["RATE", "2026-01-08", "CODE|RATE", "x|3"]);
    home.load(["DEAL", "2026-01-06", "CODE|DAY", "x|2026-01-01"]);
    home.load(["RATE", "2026-01-09", "CODE|RATE", "x|4"]);
    expect(measuresOf(reconcile(home, 0), "current")).toMatchObject({ "sum of A": ["4", "4"], "sum of C": ["5", "5"] });
    await home.byHand("update ods.deal set c = 4 where c = 3");
    expect(named(reconcile(home, 1))).toEqual(["current changed C"]);
  });
});

test("raises no alarm after a replace, a rewind, a rebuild and a prune, with a child that looks the feed up", async () => {
  const order = `entity: ORDERS
mode: append
due: never
columns: { ID: integer }
lookups: { c: { entity: CUSTOMER, on: { ID: ID }, asOf: latest } }
derive: { SCORE: { type: decimal, scale: 2, from: c.SCORE } }
`;
  const home = await homeOn(null, { customer: CUSTOMER, order });
  loadThreeDays(home);
  home.load(["ORDERS", "2026-01-01", "ID", "2"], ["ORDERS", "2026-01-02", "ID", "1", "2"]);
  const [{ id }] = home.offer(["CUSTOMER", "2026-01-02", NAMES, ONE, "2|East|9||N|"]);
  const repairs = [`replace ${id}`, "rebuild customer", "prune --before 2026-01-02", "rewind customer 2026-01-02"];
  for (const repair of repairs) {
    expect(home.gateway(...repair.split(" "), "--yes").status, repair).toBe(0);
    expect(home.gateway("reconcile").json).toMatchObject([{ status: "agrees" }, { status: "agrees" }]);
  }
});

test("sees what only SQLite would take: a further decimal, and text in a number", async () => {
  const home = await homeOn(null, { customer: CUSTOMER });
  loadThreeDays(home);
  await home.byHand(
    "update ods.customer_history set score = 0.104 where id = 1",
    "update ods.customer_history set score = 'three' where id = 3",
    "update ods.customer_history set wide = 5 where id = 4 and _valid_to is null",
  );
  expect(named(reconcile(home, 1))).toEqual([
    "current changed 1 SCORE",
    "current changed 3 SCORE",
    "current changed 4 WIDE",
  ]);
});

test("reports an archived file that is altered or gone, and a ledger that was edited", async () => {
  const home = await homeOn(null, { customer: CUSTOMER });
  loadThreeDays(home);
  const [first, second] = home.list("archive");
  appendFileSync(home.path(first!), "9|North|1|||\n");
  rmSync(home.path(second!));
  await home.byHand("update ods.gateway_loads set received = 9 where id = 3");
  expect(reconcile(home, 1)).toMatchObject({
    differingRows: 0,
    findings: [
      expect.stringContaining("but its load recorded 9 received"),
      expect.stringContaining("is not as it was when it loaded"),
      expect.stringContaining("is missing from the archive"),
    ],
  });
});

test("finds one changed value among many rows, across batches", async () => {
  const home = await homeOn(null, { customer: CUSTOMER });
  const rows = Array.from({ length: 30_000 }, (_, id) => `${id}|R${id % 2000}|9999999999999.99|||`);
  home.load(["CUSTOMER", "2026-01-01", NAMES, ...rows]);
  await home.byHand("update ods.customer_history set region = 'R1' where id = 23456");
  const result = reconcile(home, 1);
  expect(named(result)).toEqual(["current changed 23456 REGION"]);
  expect(measuresOf(result, "current")["sum of SCORE"]).toEqual(["299999999999999700.00", "299999999999999700.00"]);
});
