// What a format must do: turn bytes into batches of fields with their places. It knows no types and no rules.
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Limits } from "../spec/limits.js";
import type { Problem } from "../values/problem.js";
import type { Content } from "./bytes/content.js";
import type { Extract, Header, RecordBatch, SplitLine } from "./extract.js";
import type { Opening } from "./proof/byte-hash.js";
import type { Observed } from "./proof/ending.js";

export interface RecordFormat {
  fits(content: Content, spec: EntitySpec): boolean;
  /** Whether the content is rendered from the file. A stated hash then covers the file's own bytes, not the content. */
  isRendered: boolean;
  open(content: Content, request: ReadRequest): Promise<RecordReader>;
  /** For a format that is slow to read, but whose end can be told quickly. Null where only reading it can tell. */
  glance?(content: Content, request: Pick<ReadRequest, "extract" | "opening" | "limits">): Promise<Glance | null>;
  /** For a format whose records are not lines of fields. Null for a file that is delimited text all the same. */
  copyRecords?(content: Content, request: CopyRequest): Promise<RecordCopies | null>;
}

/** It only decides when a file is taken from an inbox. The file is still read in full before it loads. */
export type Glance = Pick<Observed, "records" | "isClosed">;

export interface CopyRequest extends Pick<ReadRequest, "extract" | "opening" | "limits"> {
  isWanted(line: number): boolean;
  /** Whether they must be comma-separated values, even where records could be given as they came. */
  needsFields: boolean;
}

/** Records as lines that can be mended, and loaded again. */
export interface RecordCopies {
  /** Of their comma-separated values. Null where they are as they came. */
  names: string[] | null;
  /** Set where the spec's separator takes the comma's place. */
  delimiter?: string;
  /** Without line breaks. Each batch is good until the next is asked for. */
  records: AsyncIterable<Buffer[]>;
}

export interface ReadRequest {
  extract: Extract;
  opening: Opening;
  limits: Limits;
  /** How many malformed records are worth describing in full. */
  described: number;
  /** The reader counts its records here, and adds the counts and totals that the file itself states. */
  observed: Observed;
  /** Must be given each byte of the body once. */
  onBytes(bytes: Buffer): void;
}

export interface RecordReader {
  /** Null where the columns could not be found. */
  header: Header | null;
  /** With any, the records can be counted but not read. */
  problems: Problem[];
  /** The lines that were skipped as titles, though they have a record's width. */
  wideTitles: SplitLine[];
  /** The columns whose totals the file will state at its end. */
  summed: string[];
  /**
   * The body, a piece at a time. A piece has been counted when it comes, and its batches are made only if they are
   * asked for. Throws `Unreadable` where it cannot go on.
   */
  pieces: AsyncIterable<Iterable<RecordBatch>>;
  /** Passes what has not been read to `onBytes`. */
  skipRest(): Promise<void>;
  /** Null in a format that has no lines. */
  endsInLineBreak(): boolean | null;
  /** Whether nothing marks the end of the last record's last value, so that it could have been cut. */
  endsInOpenValue(): boolean;
}
