// Works out, from the top of a body, its separator, its columns and where its records start.
import { isUtf8 } from "node:buffer";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import type { IsoDate } from "../../values/column-type.js";
import { type Problem, problem } from "../../values/problem.js";
import { UTF8, linesOf } from "../bytes/encoding.js";
import type { Header } from "../extract.js";
import { SEARCHED_LINES } from "../manifest.js";
import { encodingAdvice, foreignKind, nulAdvice, overLimit } from "../unreadable.js";
import { type ColumnMatch, columnProblems, matchColumns, mayLack } from "./columns.js";
import { DELIMITERS, dialectOf, excerpt, tokenFields, tokenText, withoutPadding } from "./fields.js";
import { cutLine, isFixedWidth } from "./fixed-width.js";
import { type Dialect, type Tokens, tokenize } from "./tokenizer.js";

export interface Layout {
  header: Header | null;
  dialect: Dialect;
  /** Where the data records start, and on which line. */
  start: number;
  line: number;
  /** How many fields a record has, with the empty ones that end every line. */
  paddedWidth: number;
  fixedWidth?: true;
  /** How many lines that are not blank were skipped above the column names. */
  titles?: number;
  /** With any, the records can be counted but not read. */
  problems: Problem[];
}

/** The top of a body, as UTF-8. */
export interface Top {
  bytes: Buffer;
  firstLine: number;
  encoding: string;
  /** In a workbook, a line break within a value leaves the line number as it is. */
  workbook: boolean;
}

/** A line near the top, as one separator splits it. */
interface Row {
  tokens: Tokens;
  start: number;
  delimiter: string;
  dialect: Dialect;
  fields: string[];
  /** `fields` without the empty ones at the end. */
  names: string[];
}

/** Separators that need the `delimiter` setting, and are worth suggesting. */
export const RARER_DELIMITERS = ["~", "^", ":", "#", "!", " ", "\x01", "\x1f"];

const MOST_PLAIN_TITLES = 5;

/** Each line that holds something, split each way, the most fields first. A title's stray quote spoils only itself. */
function* rowsOf(top: Top, delimiters: string[], quote: string | null, limits: Limits): Generator<Row[], void> {
  let searched = 0;
  let line = top.firstLine - 1;
  let recordEnd = 0;
  for (const { start, end } of linesOf(top.bytes, UTF8)) {
    if (start < recordEnd) continue;
    line++;
    if (withoutPadding(top.bytes.toString("latin1", start, end)) === "") continue;
    const rows = delimiters.map((delimiter) => {
      const dialect = dialectOf(delimiter, quote);
      const tokens = tokenize(top.bytes.subarray(start), dialect, line, true, 1);
      if (top.workbook) [recordEnd, tokens.lines[1]] = [start + tokens.end, line + 1];
      const fields = tokenFields(tokens, 0, dialect.quote, 2 * limits.columns + 1);
      return { tokens, start, delimiter, dialect, fields, names: fields.slice(0, fields.findLastIndex(Boolean) + 1) };
    });
    yield rows.sort((a, b) => a.tokens.faults.size - b.tokens.faults.size || b.fields.length - a.fields.length);
    if (++searched === SEARCHED_LINES) return;
  }
}

function below(row: Row, header: Header | null, problems: Problem[] = []): Layout {
  const { tokens, dialect } = row;
  return {
    header,
    dialect,
    start: row.start + tokens.end,
    line: tokens.lines[1]!,
    paddedWidth: row.fields.length,
    problems,
  };
}

function fromTop(
  top: Top,
  dialect: Dialect,
  header: Header | null,
  paddedWidth: number,
  problems: Problem[] = [],
): Layout {
  return { header, dialect, start: 0, line: top.firstLine, paddedWidth, problems };
}

function delimiterText(delimiter: string): string {
  return delimiter === "\t" ? "a tab" : JSON.stringify(delimiter);
}

/** Why the likeliest row is not the spec's column-name row. */
function explain(row: Row, match: ColumnMatch, top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Problem[] {
  const line = row.tokens.lines[0]!;
  const bytes = row.tokens.bytes.subarray(0, row.tokens.end);
  const record = excerpt(tokenText(row.tokens, 0));
  const foreign = match.found === 0 && foreignKind(top.bytes);
  if (foreign) return [problem("columns-mismatch", foreign, { line, record, cause: "not an extract" })];
  if (bytes.includes(0)) return [problem("encoding", nulAdvice(bytes), { line, cause: "NUL" })];
  if (!isUtf8(bytes)) {
    const message = `The column names have bytes that ${top.encoding} does not allow. ${encodingAdvice(spec)}`;
    return [problem("encoding", message, { line, record, cause: `not ${top.encoding}` })];
  }
  if (row.names.length > limits.columns) {
    return [overLimit(`The file has more than ${limits.columns} columns.`, "columns", line).problem];
  }

  const [others = []] = rowsOf({ ...top, bytes }, [...DELIMITERS, ...RARER_DELIMITERS], spec.quote, limits);
  const better = others.find((other) => matchColumns(other.names, spec, date).found > Math.max(match.found, 1));
  if (better) {
    const message = `The column names are separated by ${delimiterText(better.delimiter)}. Put delimiter: ${JSON.stringify(better.delimiter)} in ${spec.file}, or have the file sent with ${delimiterText(row.delimiter)}.`;
    return [problem("columns-mismatch", message, { line, record, cause: "another separator" })];
  }
  if (match.found > 0 || spec.columns.length === 1) return columnProblems(row.names, match, spec, line);
  const advice = top.workbook
    ? `If the table is on another sheet, name it with "sheet" in ${spec.file}; if it has no such row, put "header: false".`
    : `If the file has no such row, put "header: false" in ${spec.file}.`;
  const expected = excerpt(spec.columns.map(({ name }) => name).join(", "));
  const message = `The column-name row should name ${expected}, but it is "${record}". ${advice}`;
  return [problem("columns-mismatch", message, { line, record, cause: "no column-name row" })];
}

/** The first row that fits the spec names the columns; the lines above it are titles. */
function namedLayout(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout {
  const delimiters = spec.delimiter === undefined ? DELIMITERS : [spec.delimiter];
  let best: { row: Row; match: ColumnMatch } | undefined;
  let titles = -1;
  for (const rows of rowsOf(top, delimiters, spec.quote, limits)) {
    titles++;
    for (const row of rows) {
      const match = matchColumns(row.names, spec, date);
      const { names, delimiter, tokens } = row;
      const bytes = tokens.bytes.subarray(0, tokens.end);
      const sound = names.length <= limits.columns && tokens.faults.size === 0 && isUtf8(bytes) && !bytes.includes(0);
      if (match.fits && sound) {
        return { ...below(row, { names, line: tokens.lines[0]!, delimiter, fieldOf: match.fieldOf }), titles };
      }
      if (!best || match.found > best.match.found) best = { row, match };
    }
  }
  const none = problem(
    "columns-mismatch",
    "The file ends before its column-name row. Even a file with no records needs one.",
  );
  if (!best) return fromTop(top, dialectOf(delimiters[0]!, spec.quote), null, 0, [none]);

  const { row, match } = best;
  const problems = explain(row, match, top, spec, date, limits);
  if (problems.length === 0) {
    const message = "A quote in the column-name row is not closed properly. Have it corrected.";
    problems.push(problem("columns-mismatch", message, { line: row.tokens.lines[0]! }));
  }
  if (match.found === 0) return fromTop(top, row.dialect, null, 0, problems);
  const names = row.names.slice(0, limits.columns).map((name) => excerpt(name));
  return below(row, { names, line: row.tokens.lines[0]!, delimiter: row.delimiter, fieldOf: match.fieldOf }, problems);
}

/** With `header: false`, the fields come in the spec's order, and the first record shows the separator. */
function unnamedLayout(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout {
  const delimiters = spec.delimiter === undefined ? DELIMITERS : [spec.delimiter];
  const [rows = []] = rowsOf(top, delimiters, spec.quote, limits);
  const older = spec.columns.filter((column) => !mayLack(column, date));
  const full = spec.columns.length;
  const row =
    rows.find(({ fields }) => fields.length === full || fields.length === older.length) ??
    rows.find(({ fields }) => fields.length > 1);
  const delimiter = row?.delimiter ?? delimiters[0]!;
  const width = row?.fields.length ?? full;
  const columns = width === older.length ? older : spec.columns;
  const names = columns.map(({ name }) => name);
  const header = { names, line: null, delimiter, fieldOf: spec.columns.map((column) => columns.indexOf(column)) };
  const padded = width > full && (spec.extraColumns === "ignore" || row!.names.length <= full);
  return fromTop(top, dialectOf(delimiter, spec.quote), header, padded ? width : columns.length);
}

/** A line of names is held to the spec's, in their places or in their order, so that no record is skipped as one. */
function fixedLayout(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout {
  const names = spec.columns.map(({ name }) => name);
  const header = { names, line: null, delimiter: "|", fieldOf: names.map((_, index) => index) };
  const dialect = dialectOf(null, null);
  if (!spec.header) return { ...fromTop(top, dialect, header, 1), fixedWidth: true };
  for (const [row] of rowsOf(top, ["|"], null, limits)) {
    const text = tokenText(row!.tokens, 0);
    const isNamed = [cutLine(text, spec.columns), text.trim().split(/\s+/, limits.columns)].some((found) => {
      const { fieldOf } = matchColumns(found, spec, date);
      return spec.columns.every(
        (column, index) => fieldOf[index] === index || (fieldOf[index]! < 0 && mayLack(column, date)),
      );
    });
    if (isNamed) return { ...below(row!, { ...header, line: row!.tokens.lines[0]! }), dialect, fixedWidth: true };
  }
  const message = `No line names the columns ${excerpt(names.join(", "))} in their places. If the file has no such line, put "header: false" in ${spec.file}.`;
  const missing = problem("columns-mismatch", foreignKind(top.bytes) ?? message, { line: top.firstLine });
  return fromTop(top, dialect, null, 1, [missing]);
}

export function layoutOf(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout {
  const fixedWidth = isFixedWidth(spec) && !top.workbook;
  if (spec.header && !fixedWidth) return namedLayout(top, spec, date, limits);
  // Whatever its sender's form, an entity's own export has a manifest line, and then a row of names.
  const named = top.firstLine > 1 && namedLayout(top, spec, date, limits);
  if (named && named.problems.length === 0 && named.header!.line === top.firstLine && named.header!.names.length > 1)
    return named;
  return (fixedWidth ? fixedLayout : unnamedLayout)(top, spec, date, limits);
}

/**
 * With no spec, a line's separator is the one that makes the most fields. The first line names the columns, unless it
 * is a lone value above a table. A mistake here is caught, since it makes the count wrong.
 */
export function plainLayout(top: Top, limits: Limits): Layout {
  const rows = [...rowsOf(top, DELIMITERS, '"', limits)]
    .map(([row]) => row!)
    .filter(({ tokens }) => !/^"?sep=."?$/i.test(tokenText(tokens, 0)));
  const [first] = rows;
  if (!first) return fromTop(top, dialectOf("|", '"'), null, 0, [problem("columns-mismatch", "The file is empty.")]);
  const wide = rows.findIndex(({ names }) => names.length > 1);
  const [names, next] = wide > 0 ? rows.slice(wide) : [];
  const isTable = names && names.names.length > 2 && names.fields.length === next?.fields.length;
  return below(isTable && wide <= MOST_PLAIN_TITLES ? names : first, null);
}
