// The quick ways to pack rows, held equal to rows that are put together a cell at a time.
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Cell, TableColumn } from "../../src/db/database.js";
import { cellAdder } from "../../src/values/added-cells.js";
import { canonicalText, fromCanonical } from "../../src/values/canonical.js";
import type { RowBlock, RowFormat } from "../../src/values/packed-rows.js";
import { blocksOf } from "../db/rows.js";
import { blockOf } from "../judge/support.js";
import { propertyRuns } from "../support/property.js";

const FORMATS: RowFormat[] = ["record", "copy"];
const LINE = { type: "integer" } as const;
const decimal = (precision: number, scale: number) => {
  const type = { type: "decimal", precision, scale } as const;
  const most = 10n ** BigInt(precision) - 1n;
  return { type, cell: fc.bigInt(-most, most).map((units) => canonicalText(type, units)) };
};
const KINDS = [
  { type: { type: "text" }, cell: fc.string({ minLength: 1, maxLength: 70, unit: "grapheme" }) },
  { type: { type: "integer" }, cell: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String) },
  { type: { type: "date" }, cell: fc.constantFrom("0001-01-01", "2024-02-29", "9999-12-31") },
  { type: { type: "timestamp" }, cell: fc.constantFrom("1999-12-31 23:59:59", "2026-03-29 02:30:00.123456") },
  { type: { type: "boolean" }, cell: fc.constantFrom("true", "false") },
  decimal(15, 2),
  decimal(38, 9),
];

const tables = fc.array(fc.constantFrom(...KINDS), { minLength: 1, maxLength: 8 }).chain((kinds) =>
  fc.record({
    types: fc.constant<any[]>([...kinds.map(({ type }) => type), LINE]),
    rows: fc.array(fc.tuple(...kinds.map(({ cell }) => fc.option<Cell>(cell)), fc.constant("7")), { minLength: 1 }),
  }),
);

const spelt = ({ bytes, offsets }: RowBlock) => ({
  offsets: [...offsets],
  bytes: Buffer.from(bytes.subarray(0, offsets.at(-1))).toString("base64"),
});

async function plainly(rowFormat: RowFormat, types: TableColumn[], rows: Cell[][]) {
  for await (const block of blocksOf({ dialect: { rowFormat } } as any, types, rows, rows.length)) return spelt(block);
}

const packed = (format: RowFormat, types: any[], rows: Cell[][]) =>
  blockOf(
    types,
    rows.map((row) => row.map((cell, i) => fromCanonical(types[i], cell))),
    undefined,
    format,
  );

/** Packs the rows and adds a cell of each kind. */
async function expectAlike(format: RowFormat, types: any[], rows: Cell[][]) {
  const block = packed(format, types, rows);
  expect(spelt(block)).toEqual(await plainly(format, types, rows));

  const own = Buffer.from(Array.from({ length: 24 * rows.length }, (_, i) => 1 + (i % 127)));
  const extended = cellAdder(format)(block, [
    { type: "integer", bytes: own, stride: 8 },
    { type: "date", date: "2024-02-29" },
    { type: "null" },
    { type: "binary", bytes: own, stride: 24 },
  ]);
  const longer = rows.map((row, i) => [
    ...row,
    ...[String(own.readBigInt64BE(8 * i)), "2024-02-29", null, own.toString("hex", 24 * i, 24 * i + 8)],
  ]);
  const more = ["integer", "date", "date", "binary"].map((type) => ({ type }));
  expect(spelt(extended)).toEqual(await plainly(format, [...types, ...more], longer));
}

test.each(FORMATS)("no cell of a %s row spoils its neighbour", async (format) => {
  await fc.assert(
    fc.asyncProperty(tables, ({ types, rows }) => expectAlike(format, types, rows)),
    propertyRuns(150),
  );
});

test.each(FORMATS)("%s rows that outgrow the fixed arrays lose nothing", async (format) => {
  const rows = Array.from({ length: 100 }, (_, i) => [`${i}${"é".repeat(30_000)}`, null, String(i)]);
  await expectAlike(format, [{ type: "text" }, { type: "date" }, LINE], rows);
});
