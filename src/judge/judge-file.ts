// A file's bytes to a verdict and a change list. The judge knows no database: the baseline and lookups are passed in.
import { statSync } from "node:fs";
import type { Extract, ReadSettings, Records } from "../format/extract.js";
import { openRecords } from "../format/records.js";
import type { FingerprintedBlock } from "../values/fingerprint.js";
import type { RowFormat } from "../values/packed-rows.js";
import type { Problem, ProblemCode } from "../values/problem.js";
import { Closings } from "./diff/closings.js";
import { diffPartitions, emptyDiff, openEveryRow } from "./diff/diff.js";
import type { Diff } from "./diff/join.js";
import { Partitions, partitionsFor } from "./diff/partitions.js";
import { fileFindings, type Findings } from "./findings.js";
import { followRows, spoolRows, type JudgedRows } from "./judged-rows.js";
import { groupOf } from "./problems/batch-problems.js";
import { withHints } from "./problems/hints.js";
import { logKeyProblems } from "./problems/key-problems.js";
import { ProblemLog } from "./problems/problem-log.js";
import type { FetchVersions } from "./rows/lookup.js";
import { storedFingerprints, type StoredRow } from "./rows/stored-fingerprints.js";
import { shareBatches } from "./share-batches.js";
import { Spool } from "./spool.js";
import { massDelete, rejectsAllowed, withRefusalHint } from "./verdict.js";

/** The feed's current rows. */
interface Baseline {
  rows: number;
  /** Gives `take` their fingerprints, or what those are made from: all of them, or those with these keys. */
  read(
    keys: string[][] | null,
    take: { packed(page: Int32Array): void; stored(rows: StoredRow[]): void },
  ): Promise<void>;
}

export interface Lookups {
  fetchVersions: FetchVersions;
  /** Why their answers cannot be relied on, so that the file may not load. */
  refusal?: Problem;
}

export interface Judging extends Lookups {
  read: ReadSettings;
  /** For scratch files. */
  workFolder: string;
  /** Goes into each row. With null, no rows are kept. */
  loadId: number | null;
  /** `record`, unless the rows are for a target that takes another. */
  rowFormat?: RowFormat;
  baseline: Baseline | null;
  waived: ProblemCode[];
  onProgress?(share: number): void;
  /** Is given the sound rows as they are judged, before any verdict. They end early once they are known to be of no use. */
  sendAhead?(blocksAt: (pace: number) => AsyncIterable<FingerprintedBlock>): void;
  /** Whether those go to a server on this machine. */
  sharesCores?: boolean;
}

/** All that is needed to load a file. It lasts until `judgeFile`'s callback returns. */
export interface Changes {
  rows: JudgedRows;
  accepted: number;
  opened: number;
  /** Whether `sendAhead` is given exactly the accepted rows. */
  isAheadWhole: boolean;
  warned: number;
  closings: Iterable<[loadId: number, line: number][]>;
  /** The baseline, if it was read whole. */
  baseline: Iterable<Int32Array> | null;
  problems: Iterable<Problem>;
}

const ROWS_BUDGET_BYTES = 8 * 2 ** 20;
/** Reading one stored row by its key costs about as much as scanning this many. */
const SCANNED_FOR_ONE_KEY = 10;
const BYTES_A_RECORD_GUESS = 20;

/** Judges a file, and calls `use` with what it found. `changes` is null if the file may not load. */
export async function judgeFile<Result>(
  extract: Extract,
  judging: Judging,
  use: (findings: Findings, changes: Changes | null) => Result | Promise<Result>,
): Promise<Result> {
  const { spec, manifest } = extract;
  const { read, workFolder, baseline } = judging;
  const fileBytes = statSync(extract.file.path).size;
  const expectedRows = manifest.count ?? fileBytes / BYTES_A_RECORD_GUESS;
  const scans = spec.mode === "snapshot" || expectedRows * SCANNED_FOR_ONE_KEY > (baseline?.rows ?? 0);
  // Without a count, only the size is known, and a packed file may hold a row for every byte.
  const partitions = partitionsFor((manifest.count ?? fileBytes) + (scans ? (baseline?.rows ?? 0) : 0));
  const records = await openRecords(extract, read);
  const work = {
    rows: new Spool(workFolder, ROWS_BUDGET_BYTES),
    file: new Partitions(partitions, workFolder),
    stored: new Partitions(partitions, workFolder),
    closings: new Closings(workFolder),
    log: new ProblemLog(workFolder, read.limits.problems, (log) =>
      rejectsAllowed(spec, log, manifest.count ?? Number.MAX_SAFE_INTEGER),
    ),
  };
  const follower = followRows(work.rows.contents);
  try {
    const diff = emptyDiff();
    judging.sendAhead?.(follower.blocks);
    await readRows(extract, judging, records, {
      ...work,
      diff,
      scans,
      fileBytes,
      onRows: () => follower.note("growing"),
    });
    follower.note("whole");
    const { header } = records;
    const ending = await records.finish();
    if (ending.problems.length > 0 || !header) return await use(fileFindings(ending.problems, header, ending), null);

    const { log } = work;
    diffPartitions(spec, work.file, work.stored, diff, work.closings);
    work.file.close();
    if (diff.contradicted + diff.rewriting > 0) await logKeyProblems(extract, read, diff, log);

    const { inserted, updated, unchanged, duplicates, deleted, accepted, fates } = diff;
    const counts = {
      received: ending.records,
      inserted,
      updated,
      unchanged,
      duplicates,
      rejected: log.rejected,
      deleted,
    };
    const rowsPass = rejectsAllowed(spec, log, ending.records);
    const deletesTooMany = judging.waived.includes("mass-delete")
      ? null
      : massDelete(spec, deleted, baseline?.rows ?? 0);
    const tooMany = rowsPass && (judging.refusal ?? deletesTooMany);
    const problems = [...(tooMany ? [tooMany] : []), ...log.listed()];
    const hinted = withHints(extract, header, ending.records, log.groups(), problems);
    const groups = [
      ...(tooMany ? [groupOf(tooMany)] : []),
      ...(rowsPass ? hinted : withRefusalHint(spec, hinted, log.rejected, ending.records)),
    ];
    const isAheadWhole = rowsPass && !tooMany && duplicates + diff.contradicted + diff.rewriting === 0;
    if (!isAheadWhole) follower.note("stopped");
    const rows = { spooled: work.rows.contents, fates };
    const changes = {
      rows,
      accepted,
      opened: inserted + updated,
      isAheadWhole,
      warned: log.warned,
      closings: work.closings,
      baseline: scans ? work.stored.pages() : null,
      problems: log.all(),
    };
    return await use(
      { ...fileFindings([], header, ending), counts, problems, groups },
      rowsPass && !tooMany ? changes : null,
    );
  } finally {
    follower.note("stopped");
    for (const scratch of Object.values(work)) scratch.close();
    await records.close();
  }
}

interface Reading {
  rows: Spool;
  file: Partitions;
  stored: Partitions;
  log: ProblemLog;
  diff: Diff;
  scans: boolean;
  fileBytes: number;
  onRows(): void;
}

/** Reads the file and, beside it, the baseline. */
async function readRows(
  { spec, manifest, loadedBefore }: Extract,
  judging: Judging,
  records: Records,
  reading: Reading,
): Promise<void> {
  if (!records.header) return;
  const { rows, file, stored, log, diff, scans, fileBytes } = reading;
  const baseline = spec.key.length > 0 ? judging.baseline : null;
  const fingerprintsOf = storedFingerprints(spec);
  const takeStored = {
    packed: (page: Int32Array) => stored.add(page),
    stored: (found: StoredRow[]) => stored.add(fingerprintsOf(found)),
  };
  const { date, source } = manifest;
  const setup = {
    spec,
    fieldOf: records.header.fieldOf,
    date,
    hasLoadedBefore: loadedBefore !== undefined,
    source,
    loadId: judging.loadId,
    rowFormat: judging.rowFormat,
    listsKeys: baseline !== null && !scans,
  };

  const sharing = { fileBytes, sharesCores: judging.sharesCores };

  async function readFile(): Promise<void> {
    for await (const judged of shareBatches(records.batches, sharing, setup, judging.fetchVersions, () =>
      log.wanted(),
    )) {
      log.add(judged);
      if (judged.rows) spoolRows(rows, judged.rows, judged.fingerprints);
      reading.onRows();
      if (spec.key.length > 0) file.add(judged.fingerprints);
      else openEveryRow(diff, judged.fingerprints);
      if (judged.keys.length > 0) await baseline!.read(judged.keys, takeStored);
      judging.onProgress?.(records.progress());
    }
  }

  // Both must have ended before a failure of either closes what the other is using.
  for (const result of await Promise.allSettled([readFile(), scans && baseline?.read(null, takeStored)])) {
    if (result.status === "rejected") throw result.reason;
  }
}
