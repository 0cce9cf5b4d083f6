// Walks through a page's values, in each of Parquet's encodings. A page may hold millions, so none becomes an object.
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { readVarInt } from "hyparquet/src/thrift.js";
import type { DataReader } from "hyparquet/src/types.js";
import { bufferOf, viewOf } from "../../values/packed-rows.js";
import type { ParquetColumn } from "./columns.js";
import { columnInWords, unsupported } from "./faults.js";
import type { Page } from "./pages.js";
import { Runs } from "./runs.js";
import type { Spell } from "./spell.js";
import type { TextSink } from "./text-sink.js";

/** Writes the next value. */
export type WriteNext = (sink: TextSink) => void;
/** Writes a dictionary's value by its number. */
export type Dictionary = (index: number, sink: TextSink) => void;

const BOOLEANS = viewOf(Uint8Array.of(0, 1));

export function dictionaryOf(bytes: Buffer, count: number, { width }: ParquetColumn, spell: Spell): Dictionary {
  if (count * (width || 4) > bytes.length) throw new Error("its dictionary ends too soon");
  const view = viewOf(bytes);
  const gap = width ? 0 : 4;
  const ends = new Uint32Array(count + 1);
  for (let at = 0; at < count; at++) ends[at + 1] = ends[at]! + gap + (width || view.getUint32(ends[at]!, true));
  return (index, sink) => {
    if (index >= count) throw new Error("a value is not in its dictionary");
    spell(view, ends[index]! + gap, ends[index + 1]!, sink);
  };
}

function plain(bytes: Buffer, { physical, width }: ParquetColumn, spell: Spell): WriteNext {
  const view = viewOf(bytes);
  let at = 0;
  if (physical === "BOOLEAN") return (sink) => spell(BOOLEANS, (view.getUint8(at >> 3) >> (at++ & 7)) & 1, 0, sink);
  if (width > 0) return (sink) => spell(view, at, (at += width), sink);
  return (sink) => spell(view, at + 4, (at += 4 + view.getUint32(at, true)), sink);
}

/** The first byte of every value, then the second of every value, and so on. */
function joinStreams(bytes: Buffer, width: number): Buffer {
  const count = bytes.length / width;
  if (!Number.isInteger(count)) throw new Error("a page is not of its stated size");
  const joined = Buffer.allocUnsafe(bytes.length);
  for (let stream = 0, from = 0; stream < width; stream++)
    for (let to = stream; to < joined.length; to += width) joined[to] = bytes[from++]!;
  return joined;
}

function readDeltas<Numbers extends Int32Array | BigInt64Array>(
  reader: DataReader,
  most: number,
  Numbers: new (count: number) => Numbers,
): Numbers {
  const header = { ...reader };
  const [, , count = 0] = [readVarInt(header), readVarInt(header), readVarInt(header)];
  if (count < 0 || count > most) throw new Error("a page has too many values");
  const numbers = new Numbers(count);
  deltaBinaryUnpack(reader, count, numbers);
  return numbers;
}

/** Each value's length, and then all of their bytes. */
function lengthsFirst(reader: DataReader, most: number, spell: Spell): WriteNext {
  const lengths = readDeltas(reader, most, Int32Array);
  let [index, at] = [0, reader.offset];
  return (sink) => {
    const length = lengths[index++] ?? -1;
    if (length < 0) throw new Error("a page has too few values");
    spell(reader.view, at, (at += length), sink);
  };
}

/** How many bytes each value shares with the one before, and then the rest of each. */
function sharedStarts(reader: DataReader, most: number, { width }: ParquetColumn, spell: Spell): WriteNext {
  const shared = readDeltas(reader, most, Int32Array);
  // No value is longer than all of the rests together.
  const value = viewOf(Buffer.allocUnsafe(reader.view.byteLength));
  let [index, length] = [0, 0];
  return lengthsFirst(reader, most, (view, start, end, sink) => {
    const kept = shared[index++] ?? -1;
    if (kept < 0 || kept > length) throw new Error("a value shares too much with the one before");
    for (length = kept; start < end;) value.setUint8(length++, view.getUint8(start++));
    if (width > 0 && length !== width) throw new Error("a value is not of its stated size");
    spell(value, 0, length, sink);
  });
}

/** The bytes that a page takes while it is read. */
export function memoryFor({ encoding, count, packedBytes, unpackedBytes, isDictionary }: Page): number {
  const copies = encoding === "BYTE_STREAM_SPLIT" ? 2 : 1;
  return packedBytes + copies * unpackedBytes + count * (isDictionary ? 4 : encoding.startsWith("DELTA") ? 8 : 0);
}

/** `bytes` are a page's values, which leave out its NULLs. */
export function valuesOf(
  bytes: Buffer,
  { encoding, count }: Page,
  column: ParquetColumn,
  spell: Spell,
  dictionary: Dictionary | null,
): WriteNext {
  const { physical, width, name } = column;
  const reader = { view: viewOf(bytes), offset: 0 };
  if (encoding === "PLAIN" || bytes.length === 0) return plain(bytes, column, spell);
  if (encoding.endsWith("_DICTIONARY")) {
    const indexes = new Runs(bytes.subarray(1), bytes[0]!);
    return (sink) => {
      if (!dictionary) throw new Error("it has no dictionary");
      dictionary(indexes.next(), sink);
    };
  }
  switch (`${encoding} of ${physical}`) {
    case "RLE of BOOLEAN": {
      const bits = new Runs(bytes.subarray(4), 1);
      return (sink) => spell(BOOLEANS, bits.next(), 0, sink);
    }
    case "DELTA_BINARY_PACKED of INT32":
      return plain(bufferOf(readDeltas(reader, count, Int32Array)), column, spell);
    case "DELTA_BINARY_PACKED of INT64":
      return plain(bufferOf(readDeltas(reader, count, BigInt64Array)), column, spell);
    case "DELTA_LENGTH_BYTE_ARRAY of BYTE_ARRAY":
      return lengthsFirst(reader, count, spell);
    case "DELTA_BYTE_ARRAY of BYTE_ARRAY":
    case "DELTA_BYTE_ARRAY of FIXED_LEN_BYTE_ARRAY":
      return sharedStarts(reader, count, column, spell);
    default:
      if (encoding === "BYTE_STREAM_SPLIT" && width > 1) return plain(joinStreams(bytes, width), column, spell);
      throw unsupported(columnInWords(name), `the encoding ${encoding}`, "with the writer's default encodings");
  }
}
