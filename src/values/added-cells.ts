// Adds cells to the end of packed rows.
import { copyOfBytes, newArena } from "./arena.js";
import type { IsoDate } from "./column-type.js";
import { copyDays } from "./copy-cells.js";
import { dateNumber } from "./dates.js";
import { withFixedArrays } from "./fixed-arrays.js";
import {
  binaryTag,
  bufferOf,
  copyWords,
  INT64_TAG,
  NULL_TAG,
  textTag,
  viewOf,
  type RowBlock,
  type RowFormat,
} from "./packed-rows.js";

/** The same for every row; or eight bytes for each, which start every `stride` bytes. An integer is big-endian. */
export type AddedCell =
  | { type: "null" }
  | { type: "date"; date: IsoDate }
  | { type: "integer" | "binary"; bytes: Uint8Array; stride: number };

const OWN_BYTES = 8;
const MOST_ADDED_BYTES = 256;

const loopsFor = withFixedArrays(2 ** 21, (room) => {
  // Bytes to spare, for `copyWords`.
  const [input, output, added] = [new Uint8Array(room + 8), new Uint8Array(room + 8), new Uint8Array(MOST_ADDED_BYTES)];
  const arrays = { input, output, added, from: viewOf(input), to: viewOf(output), addedView: viewOf(added) };

  /** `added` holds `tags` bytes of tags, and then the cells' bytes, `size` in all. */
  function extendRecords(offsets: Int32Array, tags: number, size: number): void {
    const { from, to, addedView } = arrays;
    for (let row = 0, at = 0; row + 1 < offsets.length; row++) {
      const start = offsets[row]! + 2;
      const tagsSize = from.getUint16(start - 2, true);
      to.setUint16(at, tagsSize + tags, true);
      at = copyWords(from, start, tagsSize, to, at + 2);
      at = copyWords(addedView, 0, tags, to, at);
      at = copyWords(from, start + tagsSize, offsets[row + 1]! - start - tagsSize, to, at);
      at = copyWords(addedView, tags, size - tags, to, at);
    }
  }

  function extendCopyRows(offsets: Int32Array, cells: number, size: number): void {
    const { from, to, addedView } = arrays;
    for (let row = 0, at = 0; row + 1 < offsets.length; row++) {
      const start = offsets[row]! + 2;
      to.setInt16(at, from.getInt16(start - 2) + cells);
      at = copyWords(from, start, offsets[row + 1]! - start, to, at + 2);
      at = copyWords(addedView, 0, size, to, at);
    }
  }

  /** Gives each row its own eight bytes of the input, `back` bytes before its end. */
  function fillIn(offsets: Int32Array, stride: number, back: number): void {
    const { from, to } = arrays;
    for (let row = 0; row + 1 < offsets.length; row++)
      copyWords(from, row * stride, OWN_BYTES, to, offsets[row + 1]! - back);
  }

  return { ...arrays, record: extendRecords, copy: extendCopyRows, fillIn };
});

function int32(value: number): Buffer {
  return bufferOf(Int32Array.of(value)).swap32();
}

/** A cell's tag, if the format has those, and its bytes. A row's own are left as zeros, at the end. */
function spell(cell: AddedCell, format: RowFormat): { tag: number[]; bytes: Buffer } {
  if (format === "copy") {
    if (cell.type === "null") return { tag: [], bytes: int32(-1) };
    const value = cell.type === "date" ? int32(copyDays(dateNumber(cell.date))) : Buffer.alloc(OWN_BYTES);
    return { tag: [], bytes: Buffer.concat([int32(value.length), value]) };
  }
  if (cell.type === "null") return { tag: [NULL_TAG], bytes: Buffer.alloc(0) };
  if (cell.type === "date") return { tag: [textTag(cell.date.length)], bytes: Buffer.from(cell.date) };
  return { tag: [cell.type === "integer" ? INT64_TAG : binaryTag(OWN_BYTES)], bytes: Buffer.alloc(OWN_BYTES) };
}

/** Each block that the result gives is good until the next is asked for. */
export function cellAdder(format: RowFormat): (block: RowBlock, cells: AddedCell[]) => RowBlock {
  const arena = newArena();
  return ({ bytes, offsets, lines }, cells) => {
    const spelt = cells.map((cell) => spell(cell, format));
    const tags = Buffer.from(spelt.flatMap(({ tag }) => tag));
    const added = Buffer.concat([tags, ...spelt.map((cell) => cell.bytes)]);
    const extended = shifted(offsets, added.length);
    const size = extended[lines.length]!;
    const loops = loopsFor(Math.max(size, ...cells.map((cell) => ("bytes" in cell ? cell.bytes.length : 0))));
    bufferOf(bytes).copy(loops.input, 0, 0, offsets[lines.length]);
    loops.added.set(added);
    loops[format](offsets, cells.length, added.length);
    let back = added.length - tags.length;
    cells.forEach((cell, i) => {
      back -= spelt[i]!.bytes.length;
      if (!("bytes" in cell)) return;
      loops.input.set(cell.bytes);
      loops.fillIn(extended, cell.stride, back + OWN_BYTES);
    });
    arena.used = 0;
    return { bytes: copyOfBytes(arena, loops.output.subarray(0, size)), offsets: extended, lines };
  };
}

function shifted(offsets: Int32Array, growth: number): Int32Array {
  const result = new Int32Array(offsets.length);
  for (let row = 0; row < offsets.length; row++) result[row] = offsets[row]! + row * growth;
  return result;
}
