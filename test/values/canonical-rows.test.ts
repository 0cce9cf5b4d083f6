import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalRows } from "../../src/values/canonical-rows.js";
import { canonicalText } from "../../src/values/canonical.js";
import type { ColumnType, Value } from "../../src/values/column-type.js";
import { dateOfDay, timeText } from "../../src/values/dates.js";
import { blockOf } from "../judge/support.js";
import { propertyRuns } from "../support/property.js";

const dates = fc.integer({ min: -719_162, max: 2_932_896 }).map((day) => dateOfDay(day)!);
const times = fc.tuple(fc.nat(86_399), fc.stringMatching(/^\d{0,6}$/)).map((parts) => timeText(...parts));
const decimal = (precision: number, scale: number): [ColumnType, fc.Arbitrary<Value>] => [
  { type: "decimal", precision, scale },
  fc.bigInt(1n - 10n ** BigInt(precision), 10n ** BigInt(precision) - 1n),
];
const KINDS: [ColumnType, fc.Arbitrary<Value>][] = [
  [{ type: "text" }, fc.string({ minLength: 1, unit: "grapheme" })],
  [{ type: "float" }, fc.double({ noNaN: true, noDefaultInfinity: true }).map((float) => float || 0)],
  [{ type: "boolean" }, fc.boolean()],
  [{ type: "date" }, dates],
  [{ type: "time" }, times],
  [{ type: "timestamp" }, fc.tuple(dates, times).map((parts) => parts.join(" "))],
  ...[decimal(15, 0), decimal(15, 2), decimal(9, 9), decimal(38, 4), decimal(38, 37)],
  [{ type: "integer" }, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
];

test.each(["record", "copy"] as const)("a %s row reads back as the values that were packed", (format) => {
  const types = KINDS.map(([type]) => type);
  const rows = fc.array(fc.tuple(...KINDS.map(([, values]) => fc.option(values))), { minLength: 1 });
  fc.assert(
    fc.property(rows, (rows) => {
      const withLines = rows.map((row) => [...row, 1n]);
      const block = blockOf([...types, { type: "integer" }], withLines, undefined, format);
      const spelt = rows.map((row) => row.map((value, at) => canonicalText(types[at]!, value)));
      expect(canonicalRows(block, format, types)).toEqual(spelt);
    }),
    propertyRuns(100),
  );
});
