// Parquet as a record format. The rest of this folder, and its packages, load only when such a file is met.
import type { Limits } from "../../spec/limits.js";
import type { Content } from "../bytes/content.js";
import type { RecordFormat } from "../record-format.js";

export const NO_FOOTER_YET = "it has no Parquet footer yet";

/** `PARE` starts an encrypted file. Text may start so too, as PARENT does, but has no control character there. */
// eslint-disable-next-line no-control-regex
const START = /^PAR1$|^([^\0\n]*\|[^\0\n]*\n)?PAR[1E][^]{0,3}[\0\x15]/;
const LONGEST_START = 512;

/** Where the Parquet bytes start: at 0, or after the line that stamping put above them. Null for any other file. */
export function parquetStart(head: Buffer): number | null {
  const found = START.exec(head.toString("latin1", 0, LONGEST_START));
  return found && (found[1]?.length ?? 0);
}

export const isParquet = (head: Buffer): boolean => parquetStart(head) !== null;

export const endsAsParquet = (bytes: Buffer): boolean =>
  bytes.length > 8 && /^PAR[1E]$/.test(bytes.toString("latin1", bytes.length - 4));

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
