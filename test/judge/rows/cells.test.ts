import fc from "fast-check";
import { expect, test } from "vitest";
import { Cells } from "../../../src/judge/rows/cells.js";
import { packRows } from "../../../src/judge/rows/pack-rows.js";
import { newArena } from "../../../src/values/arena.js";
import { unpackRows } from "../../../src/values/packed-rows.js";
import { propertyRuns } from "../../support/property.js";
import { cellsOf } from "../support.js";

const TYPES = [{ type: "text" }, { type: "integer" }] as const;
const packed = (cells: Cells, rows: number) => unpackRows(packRows(cells, new Int32Array(rows), newArena()), 2);

test("batches that take turns in the fixed arrays keep their own values", () => {
  const step = fc.record({
    batch: fc.nat(2),
    row: fc.nat(3),
    text: fc.string({ minLength: 1, maxLength: 90 }),
    number: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    packs: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(step, { size: "medium" }), (steps) => {
      const models = [0, 1, 2].map(() => Array.from({ length: 4 }, (): any[] => [null, null]));
      const batches = models.map((rows) => cellsOf([...TYPES], rows));
      for (const { batch, row, text, number, packs } of steps) {
        const cells = batches[batch];
        [text, number].forEach((value, i) => cells.put(cells.vectors[i], row, value));
        models[batch][row] = [text, String(number)];
        if (packs) expect(packed(cells, 4)).toEqual(models[batch]);
      }
      expect(batches.map((cells) => packed(cells, 4))).toEqual(models);
    }),
    propertyRuns(100),
  );
});

test("cells that outgrow the fixed arrays, as they are filled or packed, lose nothing", () => {
  const long = "é".repeat(30_000);
  const rows = Array.from({ length: 100 }, (_, i) => [`${i}${long}`, BigInt(i)]);
  const cells = cellsOf([...TYPES], rows);
  expect(packed(cells, 100)).toEqual(rows.map((row) => row.map(String)));

  cells.fill(cells.vectors[0], long.repeat(10));
  expect(packed(cells, 100).filter(([text]) => text === long.repeat(10))).toHaveLength(100);
});

test("cells that share their bytes are given room for every copy", () => {
  const text = Buffer.from("x".repeat(2_000_000));
  const cells = cellsOf([...TYPES], Array(50).fill([null, 1n]));
  cells.fill(cells.vectors[0], text.toString());
  const { bytes, offsets } = packRows(cells, new Int32Array(50), newArena(), "copy");
  expect(offsets[50]).toBe(50 * (text.length + 18));
  expect(text.equals(bytes.subarray(offsets[49] + 6, offsets[50] - 12))).toBe(true);
});
