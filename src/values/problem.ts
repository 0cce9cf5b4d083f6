export type ProblemCode =
  | "manifest-missing"
  | "manifest-invalid"
  | "unknown-entity"
  | "unknown-source"
  | "count-mismatch"
  | "hash-mismatch"
  | "columns-mismatch"
  | "encoding"
  | "row-shape"
  | "bad-value"
  | "duplicate-key"
  | "no-parent"
  | "check-failed"
  | "limit"
  | "convert-failed"
  | "pgp-failed"
  | "maybe-cut"
  | "date-overlap"
  | "date-passed"
  | "mass-delete"
  | "unusual"
  | "repeat-body"
  | "date-unexpected"
  | "date-gap"
  | "parent-behind"
  | "other-share";

/** The codes that an approval may name. Of `encoding`, it covers one cause only: see `isWaivable`. */
export const WAIVABLE_CODES: readonly ProblemCode[] = [
  "mass-delete",
  "unusual",
  "repeat-body",
  "date-unexpected",
  "maybe-cut",
  "encoding",
];

/** The cause of the `encoding` problem of a UTF-8 file whose spec names a code page. */
export const UTF8_UNDER_CODE_PAGE = "UTF-8 under a code page";

/** The cause of the `count-mismatch` of a file that was not read to its end. */
export const FAR_PAST_COUNT = "far more records";

/** The cause of the `bad-value` of a number that fits its column, but reads in two ways. */
export const MAYBE_IMPLIED = "decimals may be implied";

/** The cause of the `manifest-missing` of a JSON or XML file, which is known by its name as a rule. */
export const NAMELESS_DOCUMENT = "a document that no spec names";

/** The cause of a `date-unexpected` that `replace --all` answers. Stored with a file's findings, and searched for. */
export const BEFORE_START = "before the start";

/** Whether `gateway approve` waives this problem, or this group of them. */
export function isWaivable({ code, cause }: Pick<Problem | ProblemGroup, "code" | "cause">): boolean {
  return code === "encoding" ? cause === UTF8_UNDER_CODE_PAGE : WAIVABLE_CODES.includes(code);
}

/** Something wrong with a file. A bad file is data, never an exception. */
export interface Problem {
  code: ProblemCode;
  /** What was found, what was expected and what to do. It may quote data, and leaves out the line and column. */
  message: string;
  /** The part of a delivery, or the member of a zip, that has it. */
  file?: string;
  /** Where the record starts, as an editor shows it. */
  line: number | null;
  /** As the spec spells it. */
  column: string | null;
  value: string | null;
  /** A warning lets its row load. */
  level?: "warn";
  /** What like problems share, free of data values (`not a date`), so that they can be counted together. */
  cause?: string;
  /** The record as the file has it, cut to a length that a report can show. */
  record?: string;
  /** The record's values, in the order of the file's column names, cut likewise. */
  fields?: string[];
  /** For a `date-gap`: the date, or date and number, that the feed waits for, where that is known. */
  awaited?: string;
}

/** Every problem with one code, column and cause, counted in full even where only the first are listed. */
export interface ProblemGroup {
  code: ProblemCode;
  column: string | null;
  cause: string | null;
  level: "reject" | "warn";
  count: number;
  /** The likely reason, where the group as a whole shows one. */
  hint?: string;
}

export function problem(code: ProblemCode, message: string, details: Partial<Problem> = {}): Problem {
  return { code, message, line: null, column: null, value: null, ...details };
}

/** Why one value cannot be taken. Returned, not thrown: a file may hold millions. */
export class Refusal {
  readonly cause: string;
  private readonly wording: string | (() => string);

  /** Most are only counted, so a message that takes work is given as a function. */
  constructor(cause: string, message: string | (() => string)) {
    this.cause = cause;
    this.wording = message;
  }

  get message(): string {
    return typeof this.wording === "string" ? this.wording : this.wording();
  }
}
