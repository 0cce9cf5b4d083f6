import { expect, test } from "vitest";
import { rowHasher } from "../../../src/judge/rows/hash-rows.js";
import { newArena } from "../../../src/values/arena.js";
import { cellsOf } from "../support.js";

const TEXT = { type: "text" };
const INTEGER = { type: "integer" };
const decimal = (precision: number, scale: number) => ({ type: "decimal", precision, scale });

function fingerprints(columns: Record<string, any>, key: string[], rows: any[][]) {
  const hash = rowHasher(cellsOf(Object.values(columns), rows), Object.keys(columns), key);
  return hash(new Int32Array(rows.length), new Uint8Array(rows.length), newArena());
}
const digest = (columns: Record<string, any>, row: any[]) =>
  Buffer.from(fingerprints(columns, ["k"], [row]).buffer).toString("hex", 0, 24);

test("digests are those that targets have stored", () => {
  const columns = {
    k: TEXT,
    n: INTEGER,
    d: decimal(15, 2),
    w: decimal(38, 2),
    on: { type: "date" },
    yes: { type: "boolean" },
  };
  expect(digest(columns, ["Müller 007", -5n, 7150n, 10n ** 30n, "1980-02-29", true])).toMatchInlineSnapshot(
    `"57ce979635b77ebee70ac4885ecb92664c97a29af41658fd"`,
  );
  const measured = { k: { type: "time" }, level: { type: "float" }, huge: { type: "float" } };
  expect(digest(measured, ["13:45:00.500000", 0.1, 1e300])).toMatchInlineSnapshot(
    `"1aa0ef707f180311a37bd1106f6258219947a26a4271ce49"`,
  );
});

test("a new NULL column, moved columns and wider types change no digest", () => {
  const before = digest({ k: decimal(15, 0), a: decimal(15, 2), b: TEXT, c: decimal(20, 2) }, [
    7n,
    150n,
    "x",
    10n ** 19n + 10n,
  ]);
  const wider = { b: TEXT, added: INTEGER, k: decimal(30, 3), a: decimal(38, 20), c: decimal(38, 4) };
  expect(digest(wider, ["x", null, 7000n, 15n * 10n ** 19n, 10n ** 21n + 1000n])).toBe(before);
});

test("values that swap columns, or shift across them, change the digest", () => {
  const rows = [
    ["a", "b"],
    ["b", "a"],
    ["ab", null],
    [null, "ab"],
    ["a", "a"],
    ["b", "b"],
    [null, null],
  ];
  expect(new Set(rows.map((row) => digest({ k: INTEGER, x: TEXT, y: TEXT }, [1n, ...row]))).size).toBe(rows.length);
});

test.each([
  ["running numbers", { k: INTEGER }, (i: number) => [BigInt(i)]],
  ["padded codes", { k: TEXT }, (i: number) => [`ACCOUNT-${String(i).padStart(12, "0")}-X`]],
  ["a grid of pairs", { k: INTEGER, j: INTEGER }, (i: number) => [BigInt(i % 700), BigInt(Math.floor(i / 700))]],
])("each word of the digests of %s collides no more than chance has it", (_, columns, rowOf) => {
  const rows = 400_000;
  const words = fingerprints(
    columns,
    Object.keys(columns),
    Array.from({ length: rows }, (_, i) => rowOf(i)),
  );
  for (let word = 0; word < 4; word++) {
    const sorted = Int32Array.from({ length: rows }, (_, row) => words[8 * row + word]).sort();
    // Chance gives 19.
    expect(sorted.filter((value, i) => value === sorted[i - 1]).length).toBeLessThan(45);
  }
});
