import { expect, test } from "vitest";
import { batchJudge, type BatchSetup } from "../../src/judge/judge-batch.js";
import { mergedKeysRejecter } from "../../src/judge/rows/repeated-times.js";
import { newArena } from "../../src/values/arena.js";
import { specOf } from "../spec/home.js";
import { batchOf } from "./support.js";

/** Judges batches of a one-column file, each by a judge of its own, as threads do. Returns how many rows each rejects. */
async function rejectedIn(column: string, batches: string[][], more: Partial<BatchSetup> = {}): Promise<number[]> {
  const spec = specOf(`entity: T\nmode: snapshot\nkey: [A]\ncolumns:\n  A: { ${column} }\n`);
  const setup = { spec, fieldOf: [0], date: "2024-01-01", hasLoadedBefore: false, source: null, loadId: null };
  const rejectMergedKeys = mergedKeysRejecter();
  const rejected = [];
  for (const fields of batches) {
    const judge = batchJudge({ ...setup, listsKeys: false, ...more }, async () => []);
    const judged = await judge(batchOf(fields), { room: { reject: 9, warn: 9 }, all: true }, newArena());
    rejectMergedKeys(judged);
    expect(judged.problems).toHaveLength(judged.rejected);
    rejected.push(judged.rejected);
  }
  return rejected;
}

test.each([
  ["type: date, format: yyMMdd", "450101"],
  ["type: decimal, scale: 2, width: 6", "001250"],
  ["type: timestamp, zone: Europe/Paris", "2023-10-29T01:00Z"],
  ["type: timestamp, zone: Europe/Paris, format: epoch", "1698544799"],
  ["type: timestamp, zone: Australia/Lord_Howe", "2023-04-01T15:29:59Z"],
])("%s refuses %s only in a file that has never loaded", async (column, field) => {
  expect(await rejectedIn(column, [[field]])).toEqual([1]);
  expect(await rejectedIn(column, [[field]], { hasLoadedBefore: true })).toEqual([0]);
});

test("where keys are compared across a file, only one that comes at both instants is rejected", async () => {
  const batches = [
    ["2023-10-29T02:10+01:00", "2023-10-29T02:20+02:00"],
    ["2023-10-29T01:10Z", "2023-10-29T02:30+01:00"],
    ["2023-10-29T02:10+02:00", "2023-10-29T02:20+01:00", "2023-10-29T02:40+02:00"],
  ];
  const column = "type: timestamp, zone: Europe/Paris";
  expect(await rejectedIn(column, batches, { listsRepeatedRows: true })).toEqual([0, 0, 2]);
});
