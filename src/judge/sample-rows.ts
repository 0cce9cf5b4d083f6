// A sample of the rows that open a version. The same file gives the same sample, in any replay and on any engine.
import { canonicalRows } from "../values/canonical-rows.js";
import type { ColumnType } from "../values/column-type.js";
import type { RowFormat } from "../values/packed-rows.js";
import { selectRows, type JudgedRows } from "./judged-rows.js";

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
  const places = placesAmong(opened, wanted);
  const picked: Uint8Array[] = [];
  const offsets = [0];
  let passed = 0;
  for (const block of opened > 0 ? selectRows(rows, "opened") : []) {
    for (let row; (row = places[picked.length]! - passed) < block.lines.length && offsets.at(-1)! < MOST_BYTES;) {
      picked.push(Buffer.from(block.bytes.subarray(block.offsets[row], block.offsets[row + 1])));
      offsets.push(offsets.at(-1)! + picked.at(-1)!.length);
    }
    passed += block.lines.length;
  }
  const block = {
    bytes: Buffer.concat(picked),
    offsets: Int32Array.from(offsets),
    lines: new Int32Array(picked.length),
  };
  return canonicalRows(block, format, types);
}
