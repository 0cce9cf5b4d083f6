// Rows as delimited text.
import { UsageError } from "../values/errors.js";
import { escapeRegExp } from "../values/text.js";

const CHUNK_CHARACTERS = 2 ** 18;

/** A value cannot be written with this separator and no quote. */
export class NeedsQuotes extends UsageError {}

export function needsQuotes(delimiter: string): NeedsQuotes {
  return new NeedsQuotes(
    `A row needs quotes: it is empty, or a value holds ${JSON.stringify(delimiter)}, a line break or outer spaces. ` +
      'Remove "quote: none" from the spec, or give it another "delimiter".',
  );
}

/** Quotes whatever a reader would otherwise split, trim or take for a blank line. */
export function rowWriter(delimiter: string, quote: string | null = '"'): (row: (string | null)[]) => string {
  const [separator, end] = [escapeRegExp(delimiter), `(?:${escapeRegExp(delimiter)}|$)`];
  const inner = `[^\\r\\n${(delimiter + (quote ?? "")).replace(/[-^\]\\]/g, "\\$&")}]`;
  const plain = `(?:(?![ \\t]|\\x1a${end})${inner}+(?<![ \\t]))?`;
  const plainLines: RegExp[] = [];
  const isPlain = (line: string, fields: number) =>
    (plainLines[fields] ??= new RegExp(`^${plain}(?:${separator}${plain}){${fields - 1}}$`)).test(line);
  const quoted = (value: string): string => {
    if (quote !== null) return quote + value.replaceAll(quote, () => quote + quote) + quote;
    throw needsQuotes(delimiter);
  };
  return (row) => {
    // Few rows need any quotes, and one look at the whole line shows it.
    let line = row.join(delimiter);
    if (row.length > 0 && !isPlain(line, row.length))
      line = row.map((value) => (value === null || isPlain(value, 1) ? value : quoted(value))).join(delimiter);
    return line.length < row.length ? `${quoted("")}${line}\n` : `${line}\n`;
  };
}

export function* linesAsChunks(lines: Iterable<string>): Generator<Buffer> {
  let text = "";
  for (const line of lines) {
    text += line;
    if (text.length < CHUNK_CHARACTERS) continue;
    yield Buffer.from(text);
    text = "";
  }
  if (text !== "") yield Buffer.from(text);
}
