import fc from "fast-check";
import { expect, test } from "vitest";
import { rowWriter } from "../../src/format/row-text.js";
import { propertyRuns } from "../support/property.js";

test("quotes just the values that a reader would split, trim or drop", () => {
  const value = fc.option(fc.string({ unit: fc.constantFrom(...'ab |\t\r\n\x1a"^]\\-é'), maxLength: 4 }));
  const rows = fc.array(fc.array(value, { minLength: 1, maxLength: 4 }));
  fc.assert(
    fc.property(fc.constantFrom(..."|\t ^]\\-"), rows, (delimiter, all) => {
      const lineOf = rowWriter(delimiter);
      const spell = (text: string) =>
        text.includes(delimiter) || text === "\x1a" || /["\r\n]|^[ \t]|[ \t]$/.test(text)
          ? `"${text.replaceAll('"', '""')}"`
          : text;
      for (const row of all) {
        const line = row.map((text) => spell(text ?? "")).join(delimiter);
        expect(lineOf(row)).toBe(`${row.some(Boolean) ? "" : '""'}${line}\n`);
      }
    }),
    propertyRuns(300),
  );
});
