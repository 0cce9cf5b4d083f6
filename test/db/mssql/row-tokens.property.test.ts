import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { BulkLoad, TYPES } from "tedious";
import { expect, test } from "vitest";
import { rowTokens, type Field } from "../../../src/db/mssql/row-tokens.js";
import { cellAdder } from "../../../src/values/added-cells.js";
import { unpackRows } from "../../../src/values/packed-rows.js";
import { blockOf } from "../../judge/support.js";
import { propertyRuns } from "../../support/property.js";

const text = fc.oneof(fc.string({ size: "medium" }), fc.string({ unit: "binary" }));
const KINDS: any[] = [
  { type: "text", value: text },
  { type: "text", isLong: true, value: text },
  { type: "integer", value: fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-70_000n, 70_000n)) },
  { type: "decimal", precision: 15, scale: 14, value: fc.bigInt(1n - 10n ** 15n, 10n ** 15n - 1n) },
  {
    type: "float",
    isFloat: true,
    value: fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0),
  },
];
const tables = fc.array(fc.constantFrom(...KINDS), { minLength: 1 }).chain((columns) => {
  const row = fc.tuple(...columns.map(({ value }) => fc.option(value)));
  return fc.tuple(fc.constant(columns), fc.array(row, { minLength: 1 }));
});

test("packed rows are encoded byte for byte as the driver encodes their text", () =>
  fc.assert(
    fc.asyncProperty(tables, async ([columns, rows]: any) => {
      const hashes = Buffer.from(Array.from({ length: 8 * rows.length }, (_, i) => 37 * i));
      const block = cellAdder("record")(blockOf(columns, rows), [{ type: "binary", bytes: hashes, stride: 8 }]);
      const width = columns.length + 1;
      const cells: Field[] = [...columns, {}].map((column, from) => ({ ...column, from }));
      const fields: Field[] = [...cells, { from: "number" }, { from: null }];

      const load = new BulkLoad("t", undefined, { tdsVersion: "7_4" } as any, {}, () => {});
      for (const [i, { isLong }] of fields.entries())
        load.addColumn(`c${i}`, i === width - 1 ? TYPES.VarBinary : TYPES.NVarChar, {
          length: isLong ? Infinity : 4000,
        });
      const values = unpackRows(block, width).map((row, at) => [
        ...row.slice(0, -1).map((cell, i) => (cell !== null && columns[i].isFloat ? String(Number(cell)) : cell)),
        Buffer.from(row.at(-1)!, "hex"),
        String(95 + at),
        null,
      ]);
      const theirs = await buffer(Readable.from(values).pipe(load.rowToPacketTransform));
      const ours = Buffer.concat([load.getColMetaData(), rowTokens(block, width, fields, 95), load.createDoneToken()]);
      expect(ours.toString("hex")).toBe(theirs.toString("hex"));
    }),
    propertyRuns(100),
  ));
