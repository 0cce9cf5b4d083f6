import fc from "fast-check";
import { expect, test } from "vitest";
import type { Extract, Header, RecordBatch } from "../../../src/format/extract.js";
import { DigestSet } from "../../../src/judge/cache/digest-set.js";
import { recordDigester } from "../../../src/judge/cache/record-digests.js";
import { propertyRuns } from "../../support/property.js";

function batchOf(records: string[][], quote = -1): RecordBatch {
  let at = -1;
  const bounds = records.flatMap((fields) => [at, ...fields.map((field) => (at += Buffer.byteLength(field) + 1))]);
  const bytes = Buffer.from(records.map((fields) => `${fields.join("|")}\n`).join(""));
  const lines = Int32Array.from(records, (_, row) => row + 1);
  return { bytes, bounds: Int32Array.from(bounds), lines, width: records[0].length, quote, malformed: [] };
}

function digestsOf(records: string[][], quote?: number): string[] {
  const extract = { spec: { columns: [] } } as unknown as Extract;
  const header = { fieldOf: records[0].map((_, field) => field) } as Header;
  const { buffer, byteLength } = recordDigester(extract, header)(batchOf(records, quote)).slice();
  return Buffer.from(buffer, 0, byteLength).toString("hex").match(/.{32}/g)!;
}

test("two records have one digest just if they have the same fields, wherever they lie", () => {
  const field = fc.string({ unit: fc.constantFrom("a", "b", "|", "é"), maxLength: 20 });
  const property = fc.property(fc.array(fc.tuple(field, field), { minLength: 1, size: "medium" }), (records) => {
    const digests = digestsOf(records);
    expect(digestsOf(records.toReversed()).toReversed()).toEqual(digests);
    expect(new Set(digests).size).toBe(new Set(records.map((fields) => JSON.stringify(fields))).size);
  });
  fc.assert(property, propertyRuns(200));
});

test("every byte of a record reaches all four words of its digest", () => {
  for (let length = 1; length <= 50; length++) {
    const plain = "a".repeat(length);
    const changed = [...plain].map((_, at) => [`${plain.slice(0, at)}c${plain.slice(at + 1)}`]);
    const words = digestsOf([[plain], ...changed]).flatMap((digest) => digest.match(/.{8}/g)!);
    expect(new Set(words).size).toBe(4 * (length + 1));
  }
});

test("the same bytes have another digest where they split or are quoted differently", () => {
  expect(digestsOf([["a|b", "c"]])).not.toEqual(digestsOf([["a", "b|c"]]));
  for (const field of ['"a"', ' "a"', '\t"a"'])
    expect(digestsOf([["1", field]], 0x22)).not.toEqual(digestsOf([["1", field]]));
  expect(digestsOf([["", '5" disk']], 0x22)).toEqual(digestsOf([["", '5" disk']]));
});

test("a claim by a digest that differs only in the bits that are not kept is found out", () => {
  const stored = Int32Array.of(1, 20, 3, 4, 5, 60, 7, 8, 0, 0, 0, 0);
  function claimed(...words: number[]) {
    const set = new DigestSet(3);
    set.add(stored);
    return { unknown: set.claim(Int32Array.from(words)), unclaimed: set.release(stored), isProved: set.isProved };
  }
  expect(claimed(5, 60, 7, 8, 5, 60, 7, 8, 0, 0, 0, 0)).toEqual({ unknown: [1, 2], unclaimed: [0, 2], isProved: true });
  for (const near of [
    [6, 60, 7, 8],
    [5, 61, 7, 8],
    [5, 60, 9, 8],
    [5, 60, 7, 9],
  ])
    expect(claimed(...near)).toEqual({ unknown: [], unclaimed: [0, 2], isProved: false });
});
