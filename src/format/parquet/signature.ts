// The bytes by which a Parquet file is known, and known to be whole.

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
