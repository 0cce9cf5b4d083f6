import fc from "fast-check";
import { expect, test } from "vitest";
import { scaledText } from "../../../src/values/canonical.js";
import { unpackRows } from "../../../src/values/packed-rows.js";
import { propertyRuns } from "../../support/property.js";
import { blockOf } from "../support.js";

const digits = (most: number) =>
  fc.nat(most).chain((count) => fc.bigInt(1n - 10n ** BigInt(count), 10n ** BigInt(count) - 1n));
const units = fc.tuple(digits(19), fc.nat(19)).map(([start, zeros]) => start * 10n ** BigInt(zeros));

test("a wide decimal is packed as its canonical text", () => {
  fc.assert(
    fc.property(fc.nat(38), fc.array(fc.option(fc.oneof(units, digits(38))), { size: "medium" }), (scale, values) => {
      const block = blockOf(
        [{ type: "decimal", precision: 38, scale }],
        values.map((value) => [value]),
      );
      expect(unpackRows(block, 1).flat()).toEqual(
        values.map((value) => (value === null ? null : scaledText(value, scale))),
      );
    }),
    propertyRuns(500),
  );
});
