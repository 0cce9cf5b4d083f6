// Finds the column-name row of delimited text, or says why no line is that row.
import { isUtf8 } from "node:buffer";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import type { IsoDate } from "../../values/column-type.js";
import { type Problem, problem } from "../../values/problem.js";
import { longerSeparatorsIn } from "../escaped/dialect.js";
import type { Header } from "../extract.js";
import { encodingAdvice, foreignKind, nulAdvice, overLimit } from "../unreadable.js";
import { type ColumnMatch, columnProblems, matchColumns } from "./columns.js";
import { DELIMITERS, dialectOf, excerpt, tokenText } from "./fields.js";
import { recordsEndInSeparator } from "./final-separator.js";
import { type Layout, type Row, type Top, below, fromTop, rowsOf, splitLineOf } from "./top-rows.js";

/** Separators that need the `delimiter` setting, and are worth suggesting. */
export const RARER_DELIMITERS = ["~", "^", ":", "#", "!", " ", "\x01", "\x1f"];

function delimiterText(delimiter: string): string {
  return delimiter === "\t" ? "a tab" : JSON.stringify(delimiter);
}

/** Split at `|`, `ID~|~NAME` has names that match loosely, and every value would load with a `~`. */
function isSplitWithinSeparator({ names, delimiter, tokens }: Row): boolean {
  const sign = names[0]?.at(-1) ?? "";
  if (names.length < 2 || !"~^*!@".includes(sign) || sign === "") return false;
  return tokenText(tokens, 0).split(sign + delimiter + sign).length === names.length;
}

/** Why the likeliest row is not the spec's column-name row. */
function explain(row: Row, match: ColumnMatch, top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Problem[] {
  const line = row.tokens.lines[0]!;
  const bytes = row.tokens.bytes.subarray(0, row.tokens.end);
  const record = excerpt(tokenText(row.tokens, 0));
  const foreign = foreignKind(top.bytes, spec);
  if (foreign) return [problem("columns-mismatch", foreign, { line, record, cause: "not an extract" })];
  if (bytes.includes(0)) return [problem("encoding", nulAdvice(bytes), { line, cause: "NUL" })];
  if (!isUtf8(bytes)) {
    const message = `The column names have bytes that ${top.encoding} does not allow. ${encodingAdvice(spec)}`;
    return [problem("encoding", message, { line, record, cause: `not ${top.encoding}` })];
  }
  if (row.names.length > limits.columns) {
    return [overLimit(`The file has more than ${limits.columns} columns.`, "columns", line).problem];
  }

  const splits = (delimiters: string[]) => [...rowsOf({ ...top, bytes }, delimiters, spec.quote, limits)][0] ?? [];
  const better =
    splits(longerSeparatorsIn(record)).find((other) => matchColumns(other.names, spec, date).fits) ??
    splits([...DELIMITERS, ...RARER_DELIMITERS]).find(
      (other) => matchColumns(other.names, spec, date).found > Math.max(match.found, 1),
    );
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

/** `above` are the lines before the column-name row, each split in every way. */
function fittingLayout(top: Top, row: Row, header: Header, above: Row[][], spec: EntitySpec): Layout {
  const width = header.names.length;
  const wideTitles = above
    .flat()
    .filter(
      ({ delimiter, fields, names }) => delimiter === row.delimiter && fields.length >= width && names.length <= width,
    )
    .map((title) => splitLineOf(title, title.fields.slice(0, width)));
  const layout = { ...below(row, header), titles: above.length, wideTitles };
  const unsure = (spec.manifest?.trailer.length ?? 0) + (top.whole ? 0 : 1);
  const isPadded =
    row.fields.length === width &&
    recordsEndInSeparator(top.bytes.subarray(layout.start), header.names, row.dialect, unsure);
  return isPadded ? { ...layout, paddedWidth: width + 1, separatorEndsRecords: true } : layout;
}

/** The first row that fits the spec names the columns; the lines above it are titles. */
export function namedLayout(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout {
  const delimiters = spec.delimiter === undefined ? DELIMITERS : [spec.delimiter];
  // A column that is taken by its place needs no name.
  const lastField = Math.max(...spec.columns.map(({ field = 0 }) => field));
  let best: { row: Row; match: ColumnMatch } | undefined;
  const above: Row[][] = [];
  for (const rows of rowsOf(top, delimiters, spec.quote, limits)) {
    for (const split of rows) {
      const row = { ...split, names: split.fields.slice(0, Math.max(split.names.length, lastField)) };
      const { names, delimiter, tokens } = row;
      let match = matchColumns(names, spec, date);
      if (!match.fits && top.hasLoadedBefore) match = matchColumns(names, spec, date, true);
      const bytes = tokens.bytes.subarray(0, tokens.end);
      const sound = names.length <= limits.columns && tokens.faults.size === 0 && isUtf8(bytes) && !bytes.includes(0);
      if (match.fits && sound && (top.hasLoadedBefore || !isSplitWithinSeparator(row))) {
        return fittingLayout(
          top,
          row,
          { names, line: tokens.lines[0]!, delimiter, fieldOf: match.fieldOf },
          above,
          spec,
        );
      }
      if (!best || match.found > best.match.found) best = { row, match };
    }
    above.push(rows);
  }
  const none = problem(
    "columns-mismatch",
    "The file ends before its column-name row. Even a file with no records needs one.",
  );
  if (!best) return fromTop(top, dialectOf(delimiters[0]!, spec.quote, top.escaping), null, 0, [none]);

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
