import fc from "fast-check";
import { expect, test } from "vitest";
import { Cells } from "../../../src/judge/rows/cells.js";
import { lookupRunner } from "../../../src/judge/rows/lookup.js";
import { propertyRuns } from "../../support/property.js";

const OURS: any[] = [{ type: "text" }, { type: "text" }, { type: "integer" }, { type: "timestamp" }];
const LOOKUP: any = {
  name: "parent",
  on: ["0", "1", "2"].map((ours) => ({ ours })),
  asOf: { column: "3" },
  reads: [
    { sqlName: "note", type: "text" },
    { sqlName: "rate", type: "decimal", precision: 30, scale: 2 },
  ],
};
/** Two of these fill the cache. */
const LONG_NOTE = "n".repeat(7 * 2 ** 20);

const rarelyNull = <Value>(values: fc.Arbitrary<Value>) => fc.option(values, { freq: 12 });
const day = fc.constantFrom("2023-12-31", "2024-01-01", "2024-02-01");
const key = [fc.constantFrom("a", "aé"), fc.constantFrom("éb", "b"), fc.constantFrom(7n, 2n ** 60n)];
const version = fc.record({
  key: fc.tuple(...key),
  from: day,
  to: fc.option(day, { freq: 2 }),
  isLong: fc.boolean(),
  cents: fc.option(fc.oneof(fc.bigInt(100n, 999n), fc.bigInt(100n, 10n ** 29n))),
});
const row = fc.tuple(...key.map(rarelyNull), rarelyNull(day.map((date) => `${date} 10:00:00`)));

test("a lookup finds the first version in force, whether or not its cache has room", () =>
  fc.assert(
    fc.asyncProperty(fc.array(version), fc.array(fc.array(row, { minLength: 1 })), async (parent, batches) => {
      const noteOf = (at: number) => (parent[at].isLong ? LONG_NOTE : "") + at;
      const fetch = async (_: string, keys: string[][]) =>
        parent.flatMap(({ key, from, to, cents }, at) => {
          const place = keys.findIndex((asked) => asked.join() === key.join());
          return place < 0
            ? []
            : [[String(place), from, to, noteOf(at), cents === null ? null : String(cents).replace(/..$/, ".$&")]];
        });
      const cells = new Cells(OURS);
      const runner = lookupRunner(LOOKUP, cells, (name) => cells.vectors[Number(name)], fetch);
      const [note, rate] = [runner.reader("note"), runner.reader("rate")];
      for (const rows of batches) {
        cells.startBatch(new Uint8Array(0), rows.length);
        rows.forEach((values, at) => values.forEach((value, i) => cells.put(cells.vectors[i], at, value)));
        const misses = await runner.run(rows.length, () => true);
        rows.forEach((values: any[], at) => {
          const date = values[3]?.slice(0, 10);
          const found = parent.findIndex(
            ({ key, from, to }) =>
              key.join() === values.slice(0, 3).join() && from <= date && (to === null || date < to),
          );
          expect([(note(at) as string | null)?.length, rate(at), misses.includes(at)]).toEqual(
            found < 0 ? [undefined, null, !values.includes(null)] : [noteOf(found).length, parent[found].cents, false],
          );
        });
      }
    }),
    propertyRuns(200),
  ));
