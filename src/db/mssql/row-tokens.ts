// Packed rows as a bulk load sends them: a ROW token each, of text and binary. The driver's own encoder makes three
// buffers and a stream event of each cell, which costs several times as much as all the rest of a load.
import { withFixedArrays } from "../../values/fixed-arrays.js";
import {
  bufferOf,
  copyBytes,
  DOUBLE_TAG,
  locateCells,
  NULL_TAG,
  numberText,
  sizeOfTag,
  viewOf,
  type RowBlock,
} from "../../values/packed-rows.js";

/** One value of each row that is sent. */
export interface Field {
  /** A cell of the packed row, the row's number, or NULL. */
  from: number | "number" | null;
  /** An `nvarchar(max)`, which travels in chunks. */
  isLong?: boolean;
  isFloat?: boolean;
}

const ROW_TOKEN = 0xd1;
/** A length of all ones is NULL, and for a `max` value one less says that chunks follow. */
const NULL_LENGTH = -1;
const UNKNOWN_LENGTH = -2;
/** The lengths around a `max` value, and the longest number as text. */
const MOST_ADDED_TO_A_FIELD = 16 + 2 * 32;

const writerFor = withFixedArrays(2 ** 23, (room) => {
  const [input, output] = [Buffer.allocUnsafeSlow(room >> 1), Buffer.allocUnsafeSlow(room)];
  const arrays = { input, output, from: viewOf(input), to: viewOf(output) };

  function putAscii(text: string, at: number): number {
    const { to } = arrays;
    for (let i = 0; i < text.length; i++, at += 2) to.setUint16(at, text.charCodeAt(i), true);
    return at;
  }

  function putUtf16(start: number, end: number, at: number): number {
    const { input, output, to } = arrays;
    for (; start < end && input[start]! < 0x80; start++, at += 2) to.setUint16(at, input[start]!, true);
    return start === end ? at : at + output.write(input.toString("utf8", start, end), at, "utf16le");
  }

  function putCell(tag: number, start: number, isFloat: boolean, at: number): number {
    const { input, from, to } = arrays;
    // Written out, a float may have hundreds of zeros.
    if (tag === DOUBLE_TAG && isFloat) return putAscii(String(from.getFloat64(start)), at);
    if (tag <= DOUBLE_TAG) return putAscii(numberText(input, tag, start), at);
    const end = start + sizeOfTag(tag);
    return tag & 1 ? putUtf16(start, end, at) : copyBytes(from, start, end, to, at);
  }

  function putRow(fields: Required<Field>[], tags: Int32Array, starts: Int32Array, number: number, at: number): number {
    const { output, to } = arrays;
    output[at++] = ROW_TOKEN;
    for (const { from, isLong, isFloat } of fields) {
      const isNull = from === null || (from !== "number" && tags[from] === NULL_TAG);
      if (isLong) {
        to.setInt32(at, isNull ? NULL_LENGTH : UNKNOWN_LENGTH, true);
        to.setInt32(at + 4, -1);
      } else if (isNull) to.setInt16(at, NULL_LENGTH);
      const start = at + (isLong ? 8 : 2) + (isLong && !isNull ? 4 : 0);
      if (isNull) at = start;
      else {
        at = from === "number" ? putAscii(String(number), start) : putCell(tags[from]!, starts[from]!, isFloat, start);
        if (isLong) to.setUint32(start - 4, at - start, true);
        else to.setUint16(start - 2, at - start, true);
        // An empty chunk ends a `max` value.
        if (isLong && at > start) to.setUint32((at += 4) - 4, 0);
      }
    }
    return at;
  }

  return { ...arrays, putRow };
});

/** The block's rows have `width` cells, and are numbered from `first`. The result is good until the next call. */
export function rowTokens(block: RowBlock, width: number, given: Field[], first: number): Buffer {
  const rows = block.lines.length;
  const size = block.offsets[rows]!;
  const fields = given.map(({ from, isLong = false, isFloat = false }) => ({ from, isLong, isFloat }));
  const { input, output, putRow } = writerFor(2 * size + rows * (1 + fields.length * MOST_ADDED_TO_A_FIELD));
  const [tags, starts] = [new Int32Array(width), new Int32Array(width)];
  bufferOf(block.bytes).copy(input, 0, 0, size);
  let at = 0;
  for (let row = 0; row < rows; row++) {
    locateCells(block, row, tags, starts);
    at = putRow(fields, tags, starts, first + row, at);
  }
  return output.subarray(0, at);
}

/** A value for an `nvarchar(n)`, as it stands in a row. */
export function shortText(text: string): Buffer {
  const bytes = Buffer.from(`\0${text}`, "utf16le");
  bytes.writeUInt16LE(bytes.length - 2);
  return bytes;
}
