// The sizes and times at which a load is handled differently. None changes its result, and tests lower them to show that.
import { getEnvironmentData } from "node:worker_threads";

const DEFAULTS = {
  /** From this many rows on, a feed packs its baseline, and a change is worth new statistics or indexes built last. */
  manyRows: 20_000,
  /** Up to this many current rows, a record is known by the digest of its bytes. That takes five bytes of memory a row. */
  cachedRows: 32_000_000,
  /** A thread costs about as much to start as this much of a file does to judge. */
  threadBytes: 8 * 2 ** 20,
  /** From this size on, a backlog's next file is read on another thread. */
  readAheadBytes: 2 ** 19,
  /** Judged rows, and each side's fingerprints, go to disk past these sizes. */
  rowSpoolBytes: 8 * 2 ** 20,
  fingerprintSpoolBytes: 36 * 2 ** 20,
  /** Few enough for a partition's hash table to stay in the processor's cache. */
  partitionRows: 16_384,
  /** How many versions are sorted at a time, closed by one statement, and left out of an import table by one. */
  versionsSorted: 2 ** 19,
  versionsClosed: 2048,
  versionsDeleted: 2 ** 17,
  /** Up to this many cells, SQLite's staged page file costs more than it saves. Past the second, it comes in parts. */
  unstagedCells: 2000,
  stagedCells: 2_000_000,
  /** Up to this many keys, a lookup never copies its parent into memory. */
  lookupKeys: 5000,
  /** The most that a Parquet row group's pages take at once. The columns that do not fit go through a temporary file. */
  parquetPageBytes: 48 * 2 ** 20,
  /** How many rows a move commits at a time. */
  movedRows: 250_000,
  /** A load that reports no progress for this long is a fault. */
  stuckLoadMs: 10 * 60_000,
};

/** A thread gets the same as its parent, if that has published them with `setEnvironmentData`. */
export const thresholds = {
  ...DEFAULTS,
  ...(getEnvironmentData("thresholds") as Partial<typeof DEFAULTS> | undefined),
};
