// What JSON and XML have in common: a tree of named values, which a parser tells of as it meets them.
import type { DocumentFormat } from "../../spec/document-path.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import type { Problem } from "../../values/problem.js";
import type { Encoding } from "../bytes/encoding.js";
import type { Extract } from "../extract.js";
import type { Glance } from "../record-format.js";

/** Why a record is no row. `record` is the text of one that has no fields. */
export type Flaw = Pick<Problem, "code" | "message" | "column" | "cause" | "record">;

export type Attributes = Record<string, string>;

/** An item of a JSON array, and a value at the top, have no name. */
export type Name = string | null;

export interface Listener {
  /** An element, an object, or with `isList` an array. Its attributes then come as values whose names start with `@`. */
  open(name: Name, isList: boolean, attributes?: Attributes): void;
  /** The text is empty for `null`. */
  value(name: Name, text: string, isNumber: boolean): void;
  /** `text` is that of an element with no elements in it. */
  close(text: string | null): void;
  /** A line of JSON Lines is not JSON. Whatever it opened is forgotten, and the next line follows. */
  broken(message: string, text: string): void;
}

export interface Parser {
  /** Throws `Unreadable`, as `end` does. */
  write(text: string): void;
  /** Returns whether the document's own end was there, so that nothing can be missing. */
  end(): boolean;
  /** The line on which the value that is being told of starts. */
  line(): number;
  /** How many characters have been read. */
  position(): number;
}

export interface ParserOptions extends Pick<Source, "top" | "firstLine" | "limits" | "badBytes"> {
  /** Whether the records lie within one document, and not at the top. */
  isNested: boolean;
}

export interface Source {
  syntax: Syntax;
  /** Without a byte-order mark. */
  bytes: AsyncIterable<Buffer>;
  /** The start of the text, for looking at. */
  top: string;
  encoding: Encoding;
  /** What to say of bytes that the encoding does not allow. */
  badBytes: Flaw;
  firstLine: number;
  limits: Limits;
}

export interface Syntax {
  name: DocumentFormat;
  /** How its text can start, spaces aside. */
  opener: RegExp;
  /** Throws `Unreadable` for one that is not known. */
  declaredEncoding?(head: Buffer): string | undefined;
  /** Whether a file that starts so has each record on a line of its own. */
  hasRecordPerLine?(top: string): boolean;
  /** The spec by which to find the values of a file that starts so, where that may differ from its own. */
  specFor?(top: string, extract: Extract): EntitySpec;
  glance(source: Source, spec: Pick<EntitySpec, "records">): Promise<Glance | null>;
  loadParser(): Promise<(listener: Listener, options: ParserOptions) => Parser>;
}
