// A file's bytes to a verdict and a change list. The judge knows no database: the baseline and lookups are passed in.
import { bytesOf, openDelivery, type DeliveryRecords } from "../format/delivery/records.js";
import {
  type Extract,
  type Header,
  type ReadSettings,
  type RecordBatch,
  type Records,
  specUnder,
} from "../format/extract.js";
import {
  type BaselinePage,
  type BaselineUpdate,
  Intent,
  INTENT_WORD,
  LINE_WORD,
  WORDS,
} from "../values/fingerprint.js";
import { fileChecksOf } from "../spec/file-checks.js";
import { inItsPart, inMember, type PartLines } from "../values/part-lines.js";
import type { RowFormat } from "../values/packed-rows.js";
import type { Problem, ProblemCode } from "../values/problem.js";
import { thresholds } from "../values/thresholds.js";
import { openCache, type CacheUse } from "./cache/record-cache.js";
import { diffPartitions, emptyDiff, openEveryRow } from "./diff/diff.js";
import { Partitions, partitionsFor } from "./diff/partitions.js";
import { VersionCollector, type VersionList } from "./diff/version-list.js";
import { failedFileChecks } from "./file-checks.js";
import { fileFindings, type Findings } from "./findings.js";
import { spoolRows, type JudgedRows } from "./judged-rows.js";
import { groupOf } from "./problems/batch-problems.js";
import { withHints } from "./problems/hints.js";
import { logKeyProblems } from "./problems/key-problems.js";
import { ProblemLog } from "./problems/problem-log.js";
import type { FetchVersions } from "./rows/lookup.js";
import type { ReadAhead } from "./read-ahead/read-ahead.js";
import { mergedKeysRejecter } from "./rows/repeated-times.js";
import { storedFingerprints, type StoredRow } from "./rows/stored-fingerprints.js";
import { shareBatches } from "./share-batches.js";
import { Spool } from "./spool.js";
import { massDelete, rejectsAllowed, withRefusalHint } from "./verdict.js";

/** The feed's current rows. */
interface Baseline {
  rows: number;
  /** Comes before each `read`, and never beside a lookup, since it may write to the database that both read. */
  fetch?(keys: string[][] | null): Promise<void>;
  /** Gives `take` their fingerprints, or what those are made from: all of them, or those with these keys. */
  read(
    keys: string[][] | null,
    take: { packed(page: BaselinePage): void; stored(rows: StoredRow[]): void },
  ): Promise<void>;
}

export interface Lookups {
  fetchVersions: FetchVersions;
  /** Why their answers cannot be relied on, so that the file may not load. */
  refusal?: Problem;
}

export interface Judging extends Lookups {
  read: ReadSettings;
  readAhead?: ReadAhead;
  /** For scratch files. */
  workFolder: string;
  /** Goes into each row. With null, no rows are kept. */
  loadId: number | null;
  /** `record`, unless the rows are for a target that takes another. */
  rowFormat?: RowFormat;
  baseline: Baseline | null;
  /** Off unless it is given. */
  cache?: CacheUse;
  waived: ProblemCode[];
  onProgress?(share: number): void;
  /** For a file that has loaded: the lines that its load rejected, which are left out whatever they look like now. */
  wasRejected?(line: number): boolean;
}

/** All that is needed to load a file. */
export interface Changes {
  /** Those of known records are not among them. */
  rows: JudgedRows;
  parts: PartLines[];
  accepted: number;
  opened: number;
  warned: number;
  closed: VersionList;
  /** Those of `closed` whose keys go. */
  deleted: VersionList;
  /** The versions that stay current, although the file's row for their key is rejected. */
  withheld: VersionList;
  baseline: BaselineUpdate;
  problems: Iterable<Problem>;
}

export interface Judgement {
  findings: Findings;
  /** Null if the file may not load. They lie in scratch files, which `close` removes. */
  changes: Changes | null;
  close(): void;
}

/** Reading one stored row by its key costs about as much as scanning this many. */
const SCANNED_FOR_ONE_KEY = 10;
const BYTES_A_RECORD_GUESS = 20;

/** A full file among deltas is judged as a snapshot. */
export const modeOf = ({ spec, manifest }: Extract) => (manifest.isFull ? "snapshot" : spec.mode);

/** What the judge gathers while it reads a file. */
function startWork(extract: Extract, { read, workFolder, baseline, cache: use = "off" }: Judging) {
  const { spec, manifest } = extract;
  const fileBytes = bytesOf(extract);
  const expectedRows = manifest.count ?? fileBytes / BYTES_A_RECORD_GUESS;
  const scansBaseline = spec.mode === "snapshot" || expectedRows * SCANNED_FOR_ONE_KEY > (baseline?.rows ?? 0);
  // Without a count, only the size is known, and a packed file may hold a row for every byte.
  const partitions = partitionsFor((manifest.count ?? fileBytes) + (scansBaseline ? (baseline?.rows ?? 0) : 0));
  const spools = {
    rows: new Spool(workFolder, thresholds.rowSpoolBytes),
    file: new Partitions(partitions, workFolder),
    stored: new Partitions(partitions, workFolder),
    closed: new VersionCollector(workFolder),
    deleted: new VersionCollector(workFolder),
    withheld: new VersionCollector(workFolder),
    log: new ProblemLog(workFolder, read.limits.problems, (log) =>
      rejectsAllowed(spec, log, manifest.count ?? Number.MAX_SAFE_INTEGER),
    ),
  };
  // A known record would not be judged, and so not as its line is pinned.
  const cache = openCache(extract.file.recorded?.pinned ? "off" : use, {
    ...spools,
    storedRows: baseline?.rows ?? 0,
    workFolder,
  });
  const close = () => [...Object.values(spools), cache].forEach((spool) => spool.close());
  return { ...spools, cache, diff: emptyDiff(), fileBytes, scansBaseline, close };
}

type Work = ReturnType<typeof startWork>;

/** Reads the file, and writes nothing but scratch files. The caller must close the result. */
export async function judgeFile(given: Extract, judging: Judging): Promise<Judgement> {
  const extract = { ...given, spec: { ...given.spec, mode: modeOf(given) } };
  const work = startWork(extract, judging);
  const { diff, log, close } = work;
  let records: DeliveryRecords | undefined;
  try {
    records = await (judging.readAhead?.open ?? openDelivery)(extract, judging.read);
    await readRows(extract, judging, records, work);
    const { header, parts, member } = records;
    const ending = await records.finish();
    const whole = fileFindings(ending.problems, header, ending);
    if (ending.problems.length > 0 || !header) return { findings: whole, changes: null, close };

    const isVouchedFor = work.cache.settle(diff);
    diffPartitions(extract.spec, work.file, work.stored, diff, work, extract.file.recorded?.pinned?.opened);
    if (!isVouchedFor || diff.disputed > 0) {
      close();
      return await judgeFile(given, { ...judging, cache: "fill" });
    }
    work.file.close();
    if (diff.contradicted + diff.rewriting > 0) await logKeyProblems(extract, judging.read, parts, diff, log);

    const { mayLoad, ...ofRows } = verdictOn(extract, judging, header, ending.records, work);
    const problems = ofRows.problems.map((each) => inMember(member, inItsPart(parts, each)));
    return { findings: { ...whole, ...ofRows, problems }, changes: mayLoad ? changesOf(work, parts) : null, close };
  } catch (error) {
    close();
    throw error;
  } finally {
    await records?.close();
  }
}

/** Reads the file and, beside it, the baseline. */
async function readRows(extract: Extract, judging: Judging, records: Records, work: Work): Promise<void> {
  const { header } = records;
  if (!header) return;
  const { spec, manifest } = extract;
  const { rows, file, stored, cache, log, diff, scansBaseline, fileBytes } = work;
  const baseline = spec.key.length > 0 ? judging.baseline : null;
  const fingerprintsOf = storedFingerprints(spec);
  const takeStored = {
    packed: cache.addStored,
    stored: (found: StoredRow[]) => stored.add(fingerprintsOf(found)),
  };
  const setup = {
    spec: specUnder(header, spec),
    fieldOf: header.fieldOf,
    date: manifest.date,
    hasLoadedBefore: extract.hasLoadedBefore ?? false,
    source: manifest.source,
    // The checks of the whole file read the packed rows.
    loadId: judging.loadId ?? (fileChecksOf(spec).length > 0 ? 0 : null),
    rowFormat: judging.rowFormat,
    listsKeys: baseline !== null && !scansBaseline,
    listsRepeatedRows: spec.mode === "snapshot",
    erasures: extract.erasures,
    pinnedRejects: extract.file.recorded?.pinned?.rejected,
  };
  const rejectMergedKeys = mergedKeysRejecter();
  const unknown = cache.unknown(withProgress(records, judging), extract, header);

  async function readFile(): Promise<void> {
    const batches = shareBatches(unknown, fileBytes, setup, judging.fetchVersions, () => log.wanted());
    for await (const judged of batches) {
      rejectMergedKeys(judged);
      log.add(judged);
      if (judging.wasRejected) markRejected(judged.fingerprints, judging.wasRejected);
      if (judged.rows) spoolRows(rows, judged.rows, judged.fingerprints);
      cache.addJudged(judged);
      if (spec.key.length > 0) file.add(judged.fingerprints);
      else openEveryRow(diff, judged.fingerprints);
      if (judged.keys.length > 0) {
        await baseline!.fetch?.(judged.keys);
        await baseline!.read(judged.keys, takeStored);
      }
    }
  }

  if (scansBaseline) await baseline?.fetch?.(null);
  const baselineRead = scansBaseline && baseline?.read(null, takeStored);
  if (cache.needsBaseline) await baselineRead;
  // Both must have ended before a failure of either closes what the other is using.
  for (const result of await Promise.allSettled([readFile(), baselineRead])) {
    if (result.status === "rejected") throw result.reason;
  }
}

async function* withProgress({ batches, progress }: Records, { onProgress }: Judging): AsyncGenerator<RecordBatch> {
  for await (const batch of batches) {
    yield batch;
    onProgress?.(progress());
  }
}

function markRejected(fingerprints: Int32Array, wasRejected: (line: number) => boolean): void {
  for (let at = 0; at < fingerprints.length; at += WORDS) {
    if (fingerprints[at + INTENT_WORD]! < Intent.rejected && wasRejected(fingerprints[at + LINE_WORD]!))
      fingerprints[at + INTENT_WORD] = Intent.rejected;
  }
}

/** Whether a sound file's rows may load, with their counts and problems. */
function verdictOn(extract: Extract, judging: Judging, header: Header, received: number, work: Work) {
  const { diff, log } = work;
  const { spec } = extract;
  const { inserted, updated, unchanged, duplicates, deleted } = diff;
  const counts = { received, inserted, updated, unchanged, duplicates, rejected: log.rejected, deleted };
  const rowsPass = rejectsAllowed(spec, log, received);
  const deletesTooMany = judging.waived.includes("mass-delete")
    ? null
    : massDelete(spec, deleted, judging.baseline?.rows ?? 0);
  const refusal = rowsPass && (judging.refusal ?? deletesTooMany);
  const rows = { spooled: work.rows.contents, fates: diff.fates };
  const ofFile = [...(refusal ? [refusal] : []), ...(rowsPass ? failedFileChecks(spec, rows, judging.rowFormat) : [])];
  const problems = [...ofFile, ...log.listed()];
  const hinted = withHints(extract, header, received, log.groups(), problems);
  const groups = [
    ...ofFile.map(groupOf),
    ...(rowsPass ? hinted : withRefusalHint(spec, hinted, log.rejected, received)),
  ];
  return { mayLoad: rowsPass && ofFile.every(({ level }) => level === "warn"), counts, problems, groups };
}

function changesOf(work: Work, parts: PartLines[]): Changes {
  const { cache, closed, withheld, log, diff, scansBaseline } = work;
  const rows = { spooled: work.rows.contents, fates: diff.fates };
  return {
    parts,
    rows,
    accepted: diff.accepted,
    opened: diff.inserted + diff.updated,
    warned: log.warned,
    closed: closed.finish(),
    deleted: work.deleted.finish(),
    withheld: withheld.finish(),
    baseline: { ...cache.baselineUpdate(rows, diff), ...(!scansBaseline && { before: null }) },
    problems: log.all(),
  };
}
