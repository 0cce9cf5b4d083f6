// No digit, day or microsecond may change on the way into any target or out of it.
import fc from "fast-check";
import sql, { join } from "sql-template-tag";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "../../src/db/connect.js";
import type { Cell, Database, TableColumn } from "../../src/db/database.js";
import { exactColumn } from "../../src/db/exact-column.js";
import { identifier } from "../../src/db/identifiers.js";
import { scaledText } from "../../src/values/canonical.js";
import { propertyRuns } from "../support/property.js";
import { describeTargets } from "../support/targets.js";
import { canonical, filledTable, readTable } from "./rows.js";

const decimal = (precision: number, scale: number): TableColumn => ({
  name: `d${precision}_${scale}`,
  type: "decimal",
  precision,
  scale,
});

const EDGES: [TableColumn, string[]][] = [
  [
    { name: "whole", type: "integer" },
    ["9007199254740993", "-9223372036854775808", "9223372036854775807", "-1", "-129", "0", "2147483648"],
  ],
  [decimal(15, 2), ["9999999999999.99", "-0.01", "0.00", "19.99", "10000.00"]],
  [decimal(15, 15), ["0.999999999999999", "-0.000000000000001"]],
  [decimal(15, 0), ["999999999999999", "100000000", "0"]],
  [decimal(22, 2), ["-12345678901234567890.89", "99999999999999.99", "0.00"]],
  [decimal(38, 18), ["20.500000000000000000", "-99999999999999999999.999999999999999999", "0.000000000000000001"]],
  [decimal(38, 0), ["9".repeat(38), "-1"]],
  [{ name: "day", type: "date" }, ["0001-01-01", "1582-10-10", "1900-03-01", "2000-02-29", "1999-12-31", "9999-12-31"]],
  [
    { name: "moment", type: "timestamp" },
    [
      "2026-03-29 02:30:00.123456",
      "0001-01-01 00:00:00",
      "9999-12-31 23:59:59.999999",
      "1999-12-31 23:59:59.000001",
      "2026-10-25 02:30:00.500000",
    ],
  ],
  [{ name: "flag", type: "boolean" }, ["true", "false"]],
  [{ name: "short", type: "text", length: 3 }, ["😀😀😀", "007", " a ", "\\N", "żó€"]],
  [{ name: "select", type: "text" }, ['it\'s "so"\t\\ ?$1 @p1 %22 100% \x01\r\n--', "null", "é".repeat(70_000)]],
  [{ name: "hash", type: "binary" }, ["00".repeat(32), "ff005c27", "0a"]],
];

const LINE: TableColumn = { name: "line", type: "integer" };
const numbered = (rows: Cell[][]) => rows.map((row, i) => [String(i), ...row]);

const moments = fc.date({ min: new Date("0001-01-01Z"), max: new Date("9999-12-31Z"), noInvalidDate: true });

function cellsOf(column: TableColumn): fc.Arbitrary<Cell> {
  const most = 10n ** BigInt(column.precision ?? 1) - 1n;
  const cells = {
    integer: () => fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String),
    decimal: () =>
      fc
        .tuple(fc.bigInt(-most, most), fc.nat(column.precision))
        .map(([units, cut]) => scaledText(units / 10n ** BigInt(cut), column.scale!)),
    date: () => moments.map((moment) => moment.toISOString().slice(0, 10)),
    timestamp: () =>
      fc
        .tuple(moments, fc.integer({ min: 100, max: 999 }))
        .map(([moment, micros]) => moment.toISOString().replace("T", " ").replace("Z", String(micros))),
    text: () => fc.string({ unit: "grapheme", minLength: 1 }),
  };
  return fc.option(cells[column.type as keyof typeof cells]());
}

const anyTable = fc
  .array(
    fc.integer({ min: 1, max: 38 }).chain((precision) => fc.nat(precision).map((scale) => decimal(precision, scale))),
    { minLength: 12, maxLength: 12 },
  )
  .map((decimals) =>
    [...decimals, ...(["integer", "date", "timestamp", "text"] as const).map((type) => ({ type }))].map(
      (column, i) => ({ ...column, name: `c${i}` }),
    ),
  )
  .chain((columns) =>
    fc.tuple(fc.constant(columns), fc.array(fc.tuple(...columns.map(cellsOf)), { minLength: 40, maxLength: 40 })),
  );

describeTargets("values", (target) => {
  let database: Database;
  beforeAll(async () => {
    database = await connect((await target.fresh()).config, "ods");
    for (const statement of database.dialect.createAreas) await database.execute(statement);
  });
  afterAll(() => database.close());

  test("the edges of every type come back from a bulk insert", async () => {
    const columns = [LINE, ...EDGES.map(([column]) => column)];
    const rows = numbered(Array.from({ length: 8 }, (_, i) => EDGES.map(([, cells]) => cells[i] ?? null)));
    expect(await readTable(database, await filledTable(database, columns, rows), columns)).toEqual(rows);
  });

  test("any value of any precision and scale comes back from a bulk insert", async () => {
    const property = fc.asyncProperty(anyTable, async ([others, cells]) => {
      const [columns, rows] = [[LINE, ...others], numbered(cells)];
      expect(await readTable(database, await filledTable(database, columns, rows), columns)).toEqual(rows);
    });
    await fc.assert(property, { ...propertyRuns(10), endOnFailure: true });
  });

  test.each(EDGES.filter(([column]) => column.type !== "binary"))(
    "$name is exact as a parameter, alone or in rows",
    async (wanted, values) => {
      const { dialect } = database;
      const column = exactColumn(dialect, wanted);
      const cells = [...values, null];
      const typed = cells.map((cell, i) => sql`${dialect.typed(column, cell)} AS ${identifier(`c${i}`)}`);
      const [alone] = await database.query(sql`SELECT ${join(typed)}`);
      expect(Object.values(alone).map((cell) => canonical(wanted, cell))).toEqual(cells);
      const rows = await database.query(
        sql`SELECT * FROM ${dialect.rows(
          [LINE, column],
          cells.map((cell, i) => [i, cell]),
        )} AS s ORDER BY 1`,
      );
      expect(rows.map((row) => canonical(wanted, row[column.name]))).toEqual(cells);
    },
  );

  test("keys are compared exactly, and a longer one is never cut to match", async () => {
    const { dialect } = database;
    const key: TableColumn = { name: "code", type: "text", length: 3, indexed: true };
    const table = await filledTable(database, [key], [["abc"], ["ABC"], ["äbc"], ["😀"], ["😁"], ["😀😀😀"]]);
    await database.execute(dialect.createIndex({ name: "exact_keys", table, columns: ["code"], unique: true }));
    const wanted = dialect.rows([key], [["ABC"], ["Abc"], ["abcdefgh"], ["😁"], ["😀😀😀😀"]]);
    const found = await database.query(
      sql`SELECT t.code FROM ${dialect.table(table)} AS t JOIN ${wanted} AS s ON s.code = t.code ORDER BY 1`,
    );
    expect(found).toEqual([{ code: "ABC" }, { code: "😁" }]);
    expect(
      await database.query(
        sql`SELECT code FROM ${dialect.table(table)} WHERE code = ${dialect.typed(key, "😀😀😀😀")}`,
      ),
    ).toEqual([]);
  });
});
