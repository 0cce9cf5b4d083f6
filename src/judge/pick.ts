import type { RecordBatch } from "../format/extract.js";

/** Some of the rows of an array that has `width` words for each. All of them are the array itself. */
export function pickWords(words: Int32Array, width: number, rows: number[]): Int32Array {
  if (rows.length * width === words.length) return words;
  const picked = new Int32Array(rows.length * width);
  for (let row = 0, to = 0; row < rows.length; row++) {
    for (let from = rows[row]! * width, end = from + width; from < end;) picked[to++] = words[from++]!;
  }
  return picked;
}

/** The batch with only these of its well-formed records. */
export function pickRecords(batch: RecordBatch, rows: number[]): RecordBatch {
  const { lines, bounds, width, origins } = batch;
  if (rows.length === lines.length) return batch;
  const pick = (words: Int32Array) => pickWords(words, 1, rows);
  return {
    ...batch,
    lines: pick(lines),
    bounds: pickWords(bounds, width + 1, rows),
    ...(origins && { origins: { ...origins, numbers: pick(origins.numbers), lines: pick(origins.lines) } }),
  };
}
