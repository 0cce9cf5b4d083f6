// Rows as text that a spec with an escape or a longer separator reads back.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { escapeRegExp } from "../../values/text.js";
import { linesAsChunks, needsQuotes, rowWriter } from "../row-text.js";
import { dialectOf, isBlank, sheetDelimiter, tokenFields } from "../text/fields.js";
import { tokenStream } from "../text/token-stream.js";
import { escapingOf, isEscaped } from "./dialect.js";
import { CONTROLS } from "./tokenizer.js";

type Syntax = Pick<EntitySpec, "quote" | "escape" | "escapeStyle">;
type RowWriter = (row: (string | null)[]) => string;

const LETTERS = new Map(Object.entries(CONTROLS).map(([letter, control]) => [control, letter]));

function valueWriter(delimiter: string, { quote, escape }: Syntax): (value: string) => string {
  if (quote === null && escape !== undefined) {
    const special = new RegExp(
      `^ | $|[\\t\\r\\n\\x1a]|${escapeRegExp(escape)}|${escapeRegExp([...delimiter][0]!)}`,
      "g",
    );
    return (value) => value.replace(special, (found) => escape + (LETTERS.get(found) ?? found));
  }
  const inner = new RegExp(
    [quote, escape].flatMap((sign) => (sign ? escapeRegExp(sign) : [])).join("|") || "(?!)",
    "g",
  );
  // A value may hold a part of the separator, unless it and the next separator would be split too early.
  const isPlain = (value: string) =>
    !/^[ \t]|[ \t]$|[\r\n]/.test(value) &&
    !value.endsWith(CONTROLS.Z) &&
    value.search(inner) < 0 &&
    (value + delimiter).indexOf(delimiter) === value.length;
  return (value) => {
    if (value !== "" && isPlain(value)) return value;
    if (quote === null) throw needsQuotes(delimiter);
    return quote + value.replace(inner, (sign) => (escape ?? quote) + sign) + quote;
  };
}

/** Without a spec, rows are ordinary CSV. */
export function rowWriterFor(delimiter: string, spec: Syntax = { quote: '"' }): RowWriter {
  if (!isEscaped(delimiter, escapingOf(spec))) return rowWriter(delimiter, spec.quote);
  const write = valueWriter(delimiter, spec);
  const empty = spec.escape !== undefined && spec.escapeStyle !== "csv" ? `${spec.escape}N` : "";
  return (row) => {
    const fields = row.map((value) => (value ? write(value) : empty));
    // A line of separators only would be no record.
    if (!fields.some(Boolean)) fields[0] = write("");
    return `${fields.join(delimiter)}\n`;
  };
}

/** A sheet is read as ordinary CSV. Once it is stamped it is a text file, and is read as its spec says. */
export async function* inSyntaxOf(spec: EntitySpec, sheet: AsyncIterable<Buffer>, limits: Limits) {
  const { delimiter = sheetDelimiter(spec), quote, escape } = spec;
  if (delimiter === sheetDelimiter(spec) && quote === '"' && escape === undefined) return yield* sheet;
  const dialect = dialectOf(sheetDelimiter(spec), '"');
  const writeRow = rowWriterFor(delimiter, spec);
  for await (const piece of tokenStream(sheet, {
    dialect,
    firstLine: 1,
    recordBytes: limits.recordBytes,
    keepBack: 0,
  })) {
    const lineOf = (record: number) =>
      isBlank(piece, record, dialect.delimiter) ? "\n" : writeRow(tokenFields(piece, record, dialect.quote));
    yield* linesAsChunks(Array.from({ length: piece.count }, (_, record) => lineOf(record)));
  }
}
