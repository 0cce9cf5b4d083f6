// A file's columns, its count and the places of its row groups.
import { type CompressionCodec, parquetMetadata, parquetSchema } from "hyparquet";
import { CompressionCodecs } from "hyparquet/src/constants.js";
import { readVarInt, readZigZag, readZigZagBigInt } from "hyparquet/src/thrift.js";
import type { DataReader } from "hyparquet/src/types.js";
import { sizeText } from "../unreadable.js";
import { columnsOf, type ParquetColumn } from "./columns.js";
import { damaged, encrypted, noFooter, tooLarge } from "./faults.js";
import { endsAsParquet } from "./signature.js";
import type { Source } from "./source.js";
import { readStruct, sizeIn, structReader } from "./thrift.js";

const MOST_FOOTER_BYTES = 64 * 2 ** 20;
const PLACE = "its footer";
/** Thrift's marks for "the next field is a …". */
const [NEXT_I32, NEXT_I64, NEXT_LIST] = [0x15, 0x16, 0x19];
const NO_ROW_GROUPS = Buffer.of(NEXT_LIST, 0x0c, 0);

/** One column's pages in one row group. */
export interface Chunk {
  start: number;
  end: number;
  codec: CompressionCodec | undefined;
  isEncrypted: boolean;
}

export interface RowGroup {
  rows: number;
  chunkOf(column: ParquetColumn): Chunk;
}

export interface Footer {
  count: number;
  columns: ParquetColumn[];
  /** One at a time, since those of a long file would not all fit in memory. */
  rowGroups(): Generator<RowGroup>;
}

function footerBytes(source: Source): Buffer {
  const tail = source.read(Math.max(0, source.size - 12), 12);
  if (!endsAsParquet(tail)) throw noFooter();
  if (tail.toString("latin1").endsWith("PARE")) throw encrypted(PLACE);
  const length = tail.readUInt32LE(tail.length - 8);
  // The letters may have ended a value, in a file that is still growing.
  if (length + 12 > source.size) throw noFooter();
  if (length > MOST_FOOTER_BYTES)
    throw tooLarge(PLACE, sizeText(MOST_FOOTER_BYTES), "in fewer row groups, or as several files");
  return source.read(source.size - 8 - length, length);
}

function expectField(reader: DataReader, mark: number): void {
  if (reader.view.getUint8(reader.offset++) !== mark) throw new Error("a field is missing");
}

function listLength(reader: DataReader): number {
  expectField(reader, NEXT_LIST);
  const short = reader.view.getUint8(reader.offset++) >> 4;
  return short < 15 ? short : sizeIn(readVarInt(reader));
}

/** `top` is a footer up to its row groups. hyparquet reads it as that of a file with none. */
function columnsIn(top: Buffer): ParquetColumn[] {
  const tail = Buffer.from("    PAR1");
  tail.writeUInt32LE(top.length + NO_ROW_GROUPS.length);
  const { buffer } = new Uint8Array(Buffer.concat([top, NO_ROW_GROUPS, tail]));
  return columnsOf(parquetSchema(parquetMetadata(buffer, { geoparquet: false })));
}

function rowGroupAt(reader: DataReader): RowGroup {
  const { field_1: chunks, field_3: count } = readStruct(reader);
  const rows = sizeIn(count);
  return {
    rows,
    chunkOf({ leaf }) {
      const { field_1: otherFile, field_3: chunk, field_8: crypto } = chunks[leaf];
      if (crypto) return { start: 0, end: 0, codec: undefined, isEncrypted: true };
      if (otherFile?.length > 0) throw new Error("its values are in another file");
      const { field_4: codec, field_5: values, field_7: size, field_9: data, field_11: dictionary } = chunk;
      if (sizeIn(values) !== rows) throw new Error(`it has ${values} values for ${rows} rows`);
      // Some writers give 0 for "no dictionary".
      const start = Math.min(sizeIn(data), sizeIn(dictionary ?? 0) || Infinity);
      return { start, end: start + sizeIn(size), codec: CompressionCodecs[codec], isEncrypted: false };
    },
  };
}

/** Throws `Unreadable`. A footer starts with a version, the schema, the count and the row groups. */
export function readFooter(source: Source): Footer {
  const bytes = footerBytes(source);
  const reader = structReader(bytes);
  try {
    expectField(reader, NEXT_I32);
    readZigZag(reader);
    for (let left = listLength(reader); left > 0; left--) readStruct(reader);
    expectField(reader, NEXT_I64);
    const count = sizeIn(readZigZagBigInt(reader));
    const columns = columnsIn(bytes.subarray(0, reader.offset));
    return { count, columns, rowGroups: () => rowGroupsFrom(structReader(bytes, reader.offset)) };
  } catch (error) {
    throw damaged(PLACE, error);
  }
}

function* rowGroupsFrom(reader: DataReader): Generator<RowGroup> {
  try {
    for (let left = listLength(reader); left > 0; left--) yield rowGroupAt(reader);
  } catch (error) {
    throw damaged(PLACE, error);
  }
}
