// Finds a chunk's pages, and unpacks them one at a time.
import { brotliDecompressSync, crc32, gunzipSync } from "node:zlib";
import { type CompressionCodec, snappyUncompress } from "hyparquet";
import { Encodings, PageTypes } from "hyparquet/src/constants.js";
import { decompressLz4, decompressLz4Raw, decompressZstd } from "hyparquet-compressors";
import { bufferOf } from "../../values/packed-rows.js";
import type { ParquetColumn } from "./columns.js";
import { columnInWords, encrypted, unsupported } from "./faults.js";
import type { Chunk } from "./footer.js";
import type { Source } from "./source.js";
import { readStruct, sizeIn, structReader } from "./thrift.js";

const USUAL_HEADER_BYTES = 256;
/** A header may hold a page's least and greatest value. */
const MOST_HEADER_BYTES = 2 ** 24;

export interface Page {
  isDictionary: boolean;
  /** Its values, NULLs included. */
  count: number;
  encoding: string;
  start: number;
  packedBytes: number;
  unpackedBytes: number;
  checksum: number | undefined;
  /** In a page of version 2: the bytes at its start, never packed, that say which values are NULL. */
  levels?: { start: number; end: number };
  isPacked: boolean;
}

type Unpack = (packed: Buffer, size: number) => Uint8Array;

/** In one piece, and no larger than it should be. */
const zlibOptions = (size: number) => ({ chunkSize: size + 64, maxOutputLength: size + 1 });

const CODECS: Partial<Record<CompressionCodec, Unpack>> = {
  UNCOMPRESSED: (packed) => packed,
  SNAPPY(packed, size) {
    const bytes = Buffer.allocUnsafe(size);
    snappyUncompress(packed, bytes);
    return bytes;
  },
  GZIP: (packed, size) => gunzipSync(packed, zlibOptions(size)),
  BROTLI: (packed, size) => brotliDecompressSync(packed, zlibOptions(size)),
  ZSTD: (packed) => decompressZstd(packed),
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

function headerAt(source: Source, position: number) {
  for (let size = USUAL_HEADER_BYTES; ; size *= 16) {
    const reader = structReader(source.read(position, size));
    try {
      return { header: readStruct(reader), end: position + reader.offset };
    } catch (error) {
      if (!(error instanceof RangeError) || size >= MOST_HEADER_BYTES) throw error;
    }
  }
}

/** The pages that hold a chunk's dictionary and its `rows`. */
export function* pagesOf(source: Source, column: ParquetColumn, chunk: Chunk, rows: number): Generator<Page> {
  const place = columnInWords(column.name);
  if (chunk.isEncrypted) throw encrypted(place);
  if (!chunk.codec || !CODECS[chunk.codec])
    throw unsupported(place, `${chunk.codec ?? "an unknown"} compression`, "with Snappy, Zstandard or gzip");
  for (let position = chunk.start, left = rows; left > 0;) {
    if (position >= chunk.end) throw new Error("it has too few values");
    const { header, end: start } = headerAt(source, position);
    const { field_1: type, field_2: unpacked, field_3: packed, field_4: checksum } = header;
    const { field_5: first, field_7: dictionary, field_8: second } = header;
    position = start + sizeIn(packed);
    if (PageTypes[type] === "INDEX_PAGE") continue;
    if (first && column.isOptional && Encodings[first.field_3] === "BIT_PACKED")
      throw unsupported(place, "an outdated encoding of NULLs", "again by a current library");
    const count = sizeIn((dictionary ?? first ?? second)?.field_1);
    if (!dictionary && (left -= count) < 0) throw new Error("it has too many values");
    yield {
      isDictionary: !!dictionary,
      count,
      encoding: Encodings[second ? second.field_4 : (dictionary ?? first).field_2] ?? "unknown",
      start,
      packedBytes: packed,
      unpackedBytes: sizeIn(unpacked),
      checksum,
      levels: second && { start: sizeIn(second.field_6), end: second.field_6 + sizeIn(second.field_5) },
      isPacked: second?.field_7 !== false,
    };
  }
}

/** `levels` is null in a column that can have no NULL. */
export function unpackPage(source: Source, column: ParquetColumn, { codec }: Chunk, page: Page) {
  const stored = source.read(page.start, page.packedBytes);
  if (stored.length < page.packedBytes) throw new Error("a page ends too soon");
  if (page.checksum !== undefined && crc32(stored) !== page.checksum >>> 0)
    throw new Error("a page fails its checksum");
  const packed = stored.subarray(page.levels?.end);
  const size = page.unpackedBytes - (page.levels?.end ?? 0);
  const bytes = page.isPacked && packed.length > 0 && size > 0 ? bufferOf(CODECS[codec!]!(packed, size)) : packed;
  if (size !== 0 && bytes.length !== size) throw new Error("a page is not of its stated size");
  const values = bytes.subarray(0, size);
  if (page.isDictionary || !column.isOptional) return { levels: null, values };
  if (page.levels) return { levels: stored.subarray(page.levels.start, page.levels.end), values };
  const end = 4 + values.readUInt32LE();
  return { levels: values.subarray(4, end), values: values.subarray(end) };
}
