// A sample of the rows that open a version. The same file gives the same sample, in any replay and on any engine.
import { canonicalRows } from "../values/canonical-rows.js";
import type { ColumnType } from "../values/column-type.js";
import type { RowFormat } from "../values/packed-rows.js";
import { openedRowsAt, type JudgedRows } from "./judged-rows.js";

/** A sample of very long rows ends early. */
const MOST_BYTES = 16 * 2 ** 20;

/** One place from each of `wanted` equal runs of `count`, scattered so that no pattern in the rows can bias them. */
function placesAmong(count: number, wanted: number): number[] {
  const runs = Math.min(count, wanted);
  return Array.from({ length: runs }, (_, run) => {
    const [start, end] = [Math.floor((run * count) / runs), Math.floor(((run + 1) * count) / runs)];
    return start + ((Math.imul(run + 1, 0x9e3779b1) >>> 8) % (end - start));
  });
}

export function sampleOpenedRows(
  { rows, opened }: { rows: JudgedRows; opened: number },
  wanted: number,
  format: RowFormat,
  types: ColumnType[],
): (string | null)[][] {
  const picked: Uint8Array[] = [];
  const offsets = [0];
  for (const row of openedRowsAt(rows, placesAmong(opened, wanted))) {
    picked.push(Buffer.from(row));
    offsets.push(offsets.at(-1)! + row.length);
    if (offsets.at(-1)! > MOST_BYTES) break;
  }
  const block = {
    bytes: Buffer.concat(picked),
    offsets: Int32Array.from(offsets),
    lines: new Int32Array(picked.length),
  };
  return canonicalRows(block, format, types);
}
