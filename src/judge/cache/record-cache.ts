// In a snapshot, nearly every record has the same bytes as in the last. The packed baseline keeps a digest of the record
// that gave each version, and a record whose digest is there is counted as unchanged without being judged.
import type { Extract, Header, RecordBatch } from "../../format/extract.js";
import { DIGEST_WORDS, type BaselinePage, type BaselineUpdate } from "../../values/fingerprint.js";
import type { Diff } from "../diff/join.js";
import type { Partitions } from "../diff/partitions.js";
import type { JudgedBatch } from "../judge-batch.js";
import { openedFingerprints, type JudgedRows } from "../judged-rows.js";
import { JudgedDigests } from "./judged-digests.js";
import { KnownRecords } from "./known-records.js";
import { pickRecords, pickWords } from "../pick.js";
import { recordDigester, type DigestedBatch } from "./record-digests.js";

/** With `fill`, every record is judged, and the digests are kept for the next load. */
export type CacheUse = "use" | "fill" | "off";

/** The steps of a judging, in their order. */
export interface RecordCache {
  /** Whether the whole baseline must be read before the file. */
  needsBaseline: boolean;
  addStored(page: BaselinePage): void;
  /** The records that must be judged. */
  unknown(batches: AsyncIterable<DigestedBatch>, extract: Extract, header: Header): AsyncIterable<RecordBatch>;
  /** Must be given each of those batches, in order. */
  addJudged(judged: JudgedBatch): void;
  /** Readies the diff for the known records. Returns false if it cannot vouch for them. */
  settle(diff: Diff): boolean;
  baselineUpdate(rows: JudgedRows, diff: Diff): BaselineUpdate;
  close(): void;
}

interface Setting {
  /** The two sides of the diff. */
  file: Partitions;
  stored: Partitions;
  storedRows: number;
  workFolder: string;
}

/** The baseline is packed again once this share of its rows had to be judged, only to be found unchanged. */
const MOST_MISSED = 1 / 8;

export function openCache(use: CacheUse, setting: Setting): RecordCache {
  return use === "off" ? noCache(setting) : recordCache(use, setting);
}

function noCache({ stored }: Setting): RecordCache {
  function* withoutDigests(runs: Iterable<Int32Array>): Generator<BaselinePage> {
    for (const fingerprints of runs) yield { fingerprints, digests: null };
  }
  return {
    needsBaseline: false,
    addStored: ({ fingerprints }) => stored.add(fingerprints),
    unknown: (batches) => batches,
    addJudged() {},
    settle: () => true,
    baselineUpdate: (rows) => ({
      before: withoutDigests(stored.pages()),
      opened: withoutDigests(openedFingerprints(rows)),
      isStale: false,
    }),
    close() {},
  };
}

function recordCache(use: CacheUse, { file, stored, storedRows, workFolder }: Setting): RecordCache {
  const known = new KnownRecords(storedRows, workFolder);
  const judged = new JudgedDigests(workFolder);
  /** The digests of the batches that are being judged. */
  const waiting: Int32Array[] = [];

  async function* unknown(batches: AsyncIterable<DigestedBatch>, extract: Extract, header: Header) {
    const digestsOf = recordDigester(extract, header);
    for await (const { digests: given, ...batch } of batches) {
      const digests = given ?? digestsOf(batch);
      const rows = known.unknownAmong(digests);
      if (rows?.length === 0 && batch.malformed.length === 0) continue;
      waiting.push((rows ? pickWords(digests, DIGEST_WORDS, rows) : digests).slice());
      yield rows ? pickRecords(batch, rows) : batch;
    }
  }

  function* before(rows: JudgedRows): Generator<BaselinePage> {
    yield* known.versions();
    yield* judged.pairedWith(stored, rows);
  }

  return {
    needsBaseline: use === "use",
    addStored: ({ fingerprints, digests }) =>
      digests && use === "use" ? known.add(fingerprints, digests) : stored.add(fingerprints),
    unknown,
    addJudged: (batch) => judged.add(batch, waiting.shift()!),
    settle(diff) {
      diff.unchanged += known.count;
      diff.accepted += known.count;
      return known.handOver(file, stored);
    },
    baselineUpdate: (rows, { unchanged }) => ({
      before: before(rows),
      opened: judged.opened(rows),
      isStale: use === "use" && unchanged - known.count > MOST_MISSED * storedRows,
    }),
    close: () => [known, judged].forEach((side) => side.close()),
  };
}
