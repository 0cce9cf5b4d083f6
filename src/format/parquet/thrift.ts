// Parquet's footer and page headers are Thrift structs, whose fields have numbers and no names.
import type { DataReader } from "hyparquet/src/types.js";
import { viewOf } from "../../values/packed-rows.js";

export { deserializeTCompactProtocol as readStruct } from "hyparquet/src/thrift.js";

/** hyparquet takes the end of its bytes for the end of a struct. With no end in sight, reading past it throws. */
export function structReader(bytes: Buffer, offset = 0): DataReader {
  return { view: Object.defineProperty(viewOf(bytes), "byteLength", { value: Infinity }), offset };
}

/** A size, a count or a place, which a damaged file may lack. */
export function sizeIn(field: unknown): number {
  const size = typeof field === "bigint" ? Number(field) : field;
  if (typeof size === "number" && Number.isSafeInteger(size) && size >= 0) return size;
  throw new Error("a size is missing or negative");
}
