// A rewritten batch keeps its records as the file has them, since a report and the rejects table must show those.
import { bufferOf } from "../../values/packed-rows.js";
import type { WrittenRecords } from "../extract.js";
import type { Tokens } from "../text/tokenizer.js";

/** Copies, so that a thread is sent these and not the whole arena in which the tokens lie. */
export function writtenRecords({ bytes, bounds, firsts, lines, count, end }: Tokens): WrittenRecords {
  const spans = new Int32Array(2 * count);
  for (let record = 0; record < count; record++) {
    spans[2 * record] = bounds[firsts[record]!]! + 1;
    spans[2 * record + 1] = bounds[firsts[record + 1]! - 1]!;
  }
  return { bytes: new Uint8Array(bytes.subarray(0, end)), lines: lines.slice(0, count), spans };
}

export function writtenText({ bytes, lines, spans }: WrittenRecords, line: number): string {
  let [low, high] = [0, lines.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lines[middle]! < line) low = middle + 1;
    else high = middle;
  }
  return bufferOf(bytes).toString("utf8", spans[2 * low], spans[2 * low + 1]);
}
