// Rows as delimited text.
import { escaped } from "../values/date-format.js";

const CHUNK_CHARACTERS = 2 ** 18;

/** Quotes whatever a reader would otherwise split, trim or take for a blank line. */
export function rowWriter(delimiter: string): (row: (string | null)[]) => string {
  const needsQuotes = new RegExp(`["\\r\\n\\x1a${escaped(delimiter).replace("-", "\\-")}]|^[ \\t\\ufeff]|[ \\t]$`);
  return (row) => {
    let line = "";
    for (let field = 0; field < row.length; field++) {
      const value = row[field] ?? "";
      if (field > 0) line += delimiter;
      line += needsQuotes.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
    }
    return line.length < row.length ? `""${line}\n` : `${line}\n`;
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
