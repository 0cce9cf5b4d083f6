// Parquet as a record format. The rest of this folder, and its packages, load only when such a file is met.
import type { Limits } from "../../spec/limits.js";
import type { Content } from "../bytes/content.js";
import type { RecordFormat } from "../record-format.js";
import { isParquet } from "./signature.js";

export const parquet: RecordFormat = {
  fits: ({ head }) => isParquet(head),
  isRendered: false,
  open: async (content, request) => (await import("./reader.js")).openParquetReader(content, request),
  copyRecords: async (content, request) => (await import("./copies.js")).copyRows(content, request),
};

/** The footer's count, which spares reading the file. Null for any other file, and where it cannot be had so. */
export async function quickCount(content: Content, path: string): Promise<number | null> {
  return isParquet(content.head) ? (await import("./open.js")).countInPlace(content, path) : null;
}

/** Throws `Unreadable` unless the file is whole. */
export async function countParquet(content: Content, path: string, limits: Limits): Promise<number> {
  return (await (await import("./open.js")).openParquet(content, path, limits)).footer.count;
}
