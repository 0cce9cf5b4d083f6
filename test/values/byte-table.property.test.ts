import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteTable } from "../../src/values/byte-table.js";
import { propertyRuns } from "../support/property.js";

test("a byte table numbers each run of bytes once, in the order that they came", () => {
  fc.assert(
    fc.property(fc.array(fc.stringMatching(/^[abc]{0,5}$/), { size: "large" }), (texts) => {
      const [table, seen] = [new ByteTable(), [] as string[]];
      for (const text of texts) {
        const bytes = Buffer.from(`ab${text}a`);
        expect(table.find(bytes, 2, bytes.length - 1)).toBe(seen.indexOf(text));
        if (!seen.includes(text)) seen.push(text);
        expect(table.add(bytes, 2, bytes.length - 1)).toBe(seen.indexOf(text));
      }
      expect(Buffer.from(table.bytes.subarray(0, table.usedBytes)).toString()).toBe(seen.join(""));
    }),
    propertyRuns(40),
  );
});
