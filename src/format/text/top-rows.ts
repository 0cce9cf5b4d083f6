// The lines at the top of a body, and the layout that starts at one of them.
import type { Limits } from "../../spec/limits.js";
import type { Problem } from "../../values/problem.js";
import { UTF8, linesOf } from "../bytes/encoding.js";
import type { Escaping } from "../escaped/dialect.js";
import type { Header, SplitLine } from "../extract.js";
import { SEARCHED_LINES } from "../manifest.js";
import { dialectOf, tokenFields, tokenText, withoutPadding } from "./fields.js";
import { type Dialect, type Tokens, tokenize } from "./tokenizer.js";

export interface Layout {
  header: Header | null;
  dialect: Dialect;
  /** Where the data records start, and on which line. */
  start: number;
  line: number;
  /** How many fields a record has, with the empty ones that end every line. */
  paddedWidth: number;
  /** Set where the records end in a separator, and the column-name row does not. */
  separatorEndsRecords?: true;
  fixedWidth?: true;
  /** Set where each line stands for a record of `recordLength` bytes, a character for each. */
  byteRecords?: true;
  /** The fields of the column-name row, where it names two columns or more, so that a repeat of it can be told. */
  nameRow?: string[];
  /** How many lines that are not blank were skipped above the column names. */
  titles?: number;
  /** Those of them that have the width of a record. */
  wideTitles?: SplitLine[];
  /** With any, the records can be counted but not read. */
  problems: Problem[];
}

/** The top of a body, as UTF-8. */
export interface Top {
  bytes: Buffer;
  /** Whether it is all of the body. */
  whole: boolean;
  firstLine: number;
  encoding: string;
  /** In a workbook, a line break within a value leaves the line number as it is. */
  workbook: boolean;
  hasLoadedBefore: boolean;
  /** An admin's copy may be laid out as an export is, with no manifest line above it. */
  isCopy?: boolean;
  escaping?: Escaping;
  byteRecords?: boolean;
}

/** A line near the top, as one separator splits it. */
export interface Row {
  tokens: Tokens;
  start: number;
  delimiter: string;
  dialect: Dialect;
  fields: string[];
  /** `fields` without the empty ones at the end. */
  names: string[];
}

/** Each line that holds something, split each way, the most fields first. A title's stray quote spoils only itself. */
export function* rowsOf(top: Top, delimiters: string[], quote: string | null, limits: Limits): Generator<Row[], void> {
  let searched = 0;
  let line = top.firstLine - 1;
  let recordEnd = 0;
  for (const { start, end } of linesOf(top.bytes, UTF8)) {
    if (start < recordEnd) continue;
    line++;
    if (withoutPadding(top.bytes.toString("latin1", start, end)) === "") continue;
    const rows = delimiters.map((delimiter) => {
      const dialect = dialectOf(delimiter, quote, top.escaping);
      const tokens = tokenize(top.bytes.subarray(start), dialect, line, true, 1);
      if (top.workbook) [recordEnd, tokens.lines[1]] = [start + tokens.end, line + 1];
      const fields = tokenFields(tokens, 0, dialect.quote, 2 * limits.columns + 1);
      return { tokens, start, delimiter, dialect, fields, names: fields.slice(0, fields.findLastIndex(Boolean) + 1) };
    });
    yield rows.sort((a, b) => a.tokens.faults.size - b.tokens.faults.size || b.fields.length - a.fields.length);
    if (++searched === SEARCHED_LINES) return;
  }
}

export function below(row: Row, header: Header | null, problems: Problem[] = []): Layout {
  const { tokens, dialect } = row;
  return {
    header,
    dialect,
    start: row.start + tokens.end,
    line: tokens.lines[1]!,
    paddedWidth: row.fields.length,
    nameRow: row.names.filter(Boolean).length > 1 ? row.names : undefined,
    problems,
  };
}

export function fromTop(
  top: Top,
  dialect: Dialect,
  header: Header | null,
  paddedWidth: number,
  problems: Problem[] = [],
): Layout {
  return { header, dialect, start: 0, line: top.firstLine, paddedWidth, problems };
}

export function splitLineOf({ tokens }: Row, fields: string[]): SplitLine {
  return { line: tokens.lines[0]!, text: tokenText(tokens, 0), fields };
}
