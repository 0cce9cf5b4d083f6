// What the rest of the gateway sees of a file, whatever form it came in.
import type { ColumnSpec, EntitySpec } from "../spec/entity-spec.js";
import type { Limits } from "../spec/limits.js";
import type { IsoDate } from "../values/column-type.js";
import type { Erasure, PinnedLines } from "../values/erasure.js";
import type { Feed } from "../values/feed.js";
import type { Problem, ProblemCode } from "../values/problem.js";

export interface ExtractFile {
  /** Where the bytes are now. */
  path: string;
  /** What the sender called it. */
  name: string;
  /** Where `path` is what it was decrypted or converted to: the file as it came. */
  originalPath?: string;
  /** For a PGP file: its content, before any converter, and what was found of its signatures if it has any. */
  decryptedPath?: string;
  signaturesPath?: string;
  /** Where its control file is now, if it came with one. */
  sidecarPath?: string;
  /** For a delivery of several files, which `path` then holds: each of them. */
  contents?: ExtractFile[];
  /** What its home has on record: the entity whose share this is, and the date and number that its arrival gave it. */
  recorded?: {
    entity?: string | null;
    date: IsoDate;
    sequence?: number | null;
    /** For each of its files that `erase` has rewritten, by path: the path of its note. */
    erasedCopies?: Record<string, string>;
    pinned?: PinnedLines;
  };
  /** What an admin has corrected in it. */
  mend?: Mend;
}

export interface Mend {
  /** Read in the file's place. `isRejects` says that it holds only rows, as `gateway rejects` wrote them. */
  copy?: { path: string; heading: Heading; isRejects: boolean };
  /** Oldest first. */
  cells: TypedCell[];
  /** The lines of records that do not count, since their mended versions come in another file. */
  leftOut: number[];
}

export interface TypedCell {
  line: number;
  column: string;
  was: string;
  value: string;
}

export interface ReadSettings {
  limits: Limits;
  /** The secret of the credential that a spec's `signedBy` names. Throws if there is none. A PGP key has no such. */
  signingKey(name: string): string | undefined;
  /** Those of a credential's keys. Null unless there is such a credential, and it is a PGP key. */
  pgpFingerprints?(name: string): string[] | null;
  erasures?(): Erasure[];
  /** Whether this home's `erase` wrote the copy whose note has this digest. */
  hasWrittenCopy?(digest: string): boolean;
}

export type ManifestHash =
  { kind: "xxh64" | "sha256" | "hmac"; hex: string } | { kind: "sum"; column: string; total: string };

export interface Manifest extends Feed {
  /** The first date of a range; otherwise `date`. */
  from: IsoDate;
  /** The date on which the file takes effect. */
  date: IsoDate;
  /** Its place among the files of its date, where the feed has several. */
  sequence?: number | null;
  /** Set where nothing states a number, so that the order of arrival gives it. */
  isByArrival?: boolean;
  /** Set for a full file in a delta entity. */
  isFull?: boolean;
  /** Null where only a trailer gives it, or nothing does. */
  count: number | null;
  hash: ManifestHash | null;
  /** Null where it is not in the file itself. */
  line: number | null;
}

/** Which delivery a file is. */
export type Heading = Pick<Manifest, "entity" | "source" | "from" | "date" | "sequence">;

/** A file whose manifest has been read and whose spec is known. Plain JSON. */
export interface Extract {
  file: ExtractFile;
  manifest: Manifest;
  spec: EntitySpec;
  /** The file that states its checksum. */
  checksum?: ExtractFile;
  /** For a delivery in parts: each of them, in order. `manifest` then stands for them all. */
  parts?: Pick<Extract, "file" | "manifest" | "checksum">[];
  /** Set for a file that has loaded before. Refusals that were added since then do not apply to it. */
  hasLoadedBefore?: boolean;
  /** The `records.take` patterns of the other specs that share the file. */
  takenByOthers?: string[];
  /** What an admin has approved. */
  waived?: ProblemCode[];
  /** Whether the feed's last loaded file had a final line break. */
  lastEndedInLineBreak?: boolean;
  /** Those of its entity, and of the entities that it looks up. */
  erasures?: Erasure[];
}

/** How the file's columns match the spec's. */
export interface Header {
  /** As the file spells them; the spec's names where it has no column-name row. */
  names: string[];
  line: number | null;
  delimiter: string;
  /** For each of the spec's columns, its field's index, or -1 where `since` excuses it. */
  fieldOf: number[];
  /** Where the file's values have types: the spec's columns, without the settings that only text needs. */
  columns?: ColumnSpec[];
}

/** A line that may be a record, with its values in the order of the header's names. */
export interface SplitLine {
  line: number;
  text: string;
  fields: string[];
}

/** The spec by which the fields under this header are read. */
export const specUnder = (header: Header, spec: EntitySpec): EntitySpec =>
  header.columns ? { ...spec, columns: header.columns } : spec;

/**
 * Whole data records, as valid UTF-8 without NUL. A batch is good until the next is asked for.
 * Blank and separator-only lines, column-name rows, their rules of dashes, and trailers are not in it.
 */
export interface RecordBatch {
  bytes: Uint8Array;
  /** The line on which each record starts. Its length is the number of records. */
  lines: Int32Array;
  /**
   * `width + 1` entries for each record. Field `f` of record `r` is the bytes after `bounds[r * (width + 1) + f]`
   * up to the next entry, with its spaces and quotes. If it starts with the quote, spaces aside, it is well quoted.
   */
  bounds: Int32Array;
  /** The number of the header's names. */
  width: number;
  /** The quote's byte, or -1 where this batch has no quoted field. */
  quote: number;
  /** `row-shape` and `encoding` problems of records that are left out of `lines`, one each, in line order. */
  malformed: Problem[];
  /** Where records share lines, as in a document on one line: each one's number, and the line that it is really on. */
  origins?: { path: string | null; numbers: Int32Array; lines: Int32Array };
  /** Where `bytes` were rewritten to be read: the records as the file has them. */
  written?: WrittenRecords;
  /** The lines of erased keys, whose personal fields are blank, and whether any of those had a value. */
  erased?: { lines: number[]; hadValues: boolean };
}

/** The record on `lines[n]` is the bytes from `spans[2 * n]` up to `spans[2 * n + 1]`. */
export interface WrittenRecords {
  bytes: Uint8Array;
  lines: Int32Array;
  spans: Int32Array;
}

/** What only the end of a file can tell. */
export interface Ending {
  /** Malformed ones included. Of a file that is far past its count, only those that were read. */
  records: number;
  /** SHA-256, in hex, of the body. A resend has the same. */
  bodyDigest: string;
  /** SHA-256, in hex, of the file's own bytes, where its body is rendered from them, as a workbook's is. */
  fileDigest: string | null;
  /** Null in a format that has no lines. */
  endsInLineBreak: boolean | null;
  /** Faults of the whole file, the most telling first: `limit`, `encoding`, hash, columns, count. */
  problems: Problem[];
  /** Why the file may still be arriving, if it may. */
  cutShort: string | null;
}

export interface Records {
  /** Null where no column-name row could be read. */
  header: Header | null;
  /** The member of a zip that the spec picked, since a line number means nothing without it. */
  member?: string;
  /** Empty where the columns do not match the spec. */
  batches: AsyncIterable<RecordBatch>;
  /** Reads whatever `batches` has not, and closes the file. */
  finish(): Promise<Ending>;
  /** Closes the file without reading on. */
  close(): Promise<void>;
  /** From 0 to 1. */
  progress(): number;
}
