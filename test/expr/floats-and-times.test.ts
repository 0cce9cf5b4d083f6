import fc from "fast-check";
import { expect, test } from "vitest";
import { propertyRuns } from "../support/property.js";
import { type Columns, decimal, thrownBy, truthOf, valueOf } from "./example-row.js";

const FLOAT = { type: "float" } as const;
const ROW: Columns = {
  LEVEL: [FLOAT, 0.1],
  HUGE: [FLOAT, 1e300],
  OPENS: [{ type: "time" }, "08:30:00"],
  SEEN: [{ type: "timestamp" }, "2020-02-29 13:45:00.500000"],
};

test.each([
  "LEVEL = 0.1",
  "LEVEL * 3 = 0.3",
  "LEVEL between -90 and 90",
  "HUGE > 1",
  "OPENS < '9:00'",
  "OPENS in ('08:30', time '09:00')",
  "time(SEEN) > OPENS",
])("%s", (text) => expect(truthOf(text, ROW)).toBe(true));

test("a result that its column cannot hold is refused", () => {
  expect(valueOf("round(LEVEL / 3, 2)", decimal(2), ROW)).toBe("0.03");
  expect(thrownBy(() => valueOf("HUGE * HUGE", FLOAT, ROW)).cause).toBe("out of range");
  expect(thrownBy(() => valueOf("LEVEL", { type: "integer" }, ROW)).cause).toBe("too many decimals");
  expect(thrownBy(() => truthOf("OPENS = SEEN", ROW)).message).toContain("Expected a time");
});

test("a float passes through an expression unchanged, and a quotient of integers is the nearest double", () => {
  const floats = fc.double({ noNaN: true, noDefaultInfinity: true });
  fc.assert(
    fc.property(floats, fc.integer(), fc.integer({ min: 1 }), (float, top, bottom) => {
      expect(valueOf("X", FLOAT, { X: [FLOAT, float || 0] })).toBe(String(float));
      expect(valueOf(`${top} / ${bottom}`, FLOAT)).toBe(String(top / bottom));
    }),
    propertyRuns(300),
  );
});
