// Rows as delimited text.
import { UsageError } from "../values/errors.js";
import { escapeRegExp } from "../values/text.js";

const CHUNK_CHARACTERS = 2 ** 18;

/** A value cannot be written with this separator and no quote. */
export class NeedsQuotes extends UsageError {}

/** Quotes whatever a reader would otherwise split, trim or take for a blank line. */
export function rowWriter(delimiter: string, quote: string | null = '"'): (row: (string | null)[]) => string {
  const marks = [delimiter, quote ?? delimiter].map(escapeRegExp).join("|");
  const needsQuotes = new RegExp(`${marks}|[\\r\\n]|^[ \\t]|[ \\t]$|^\\x1a$`);
  const quoted = (value: string): string => {
    if (quote !== null) return quote + value.replaceAll(quote, () => quote + quote) + quote;
    throw new NeedsQuotes(
      `A row needs quotes: it is empty, or a value holds ${JSON.stringify(delimiter)}, a line break or outer spaces. ` +
        'Remove "quote: none" from the spec, or give it another "delimiter".',
    );
  };
  return (row) => {
    let line = "";
    for (let field = 0; field < row.length; field++) {
      const value = row[field] ?? "";
      if (field > 0) line += delimiter;
      line += needsQuotes.test(value) ? quoted(value) : value;
    }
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
