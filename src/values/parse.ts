// A file's text to typed values. Nothing is wrapped or guessed, nor rounded or cut unless the column asks.
import type { Value } from "./column-type.js";
import { dateParser, timestampParser } from "./parsers/date.js";
import { floatParser } from "./parsers/float.js";
import { notAValue } from "./parsers/not-a-value.js";
import { numberParser } from "./parsers/number.js";
import { storedParser } from "./parsers/stored.js";
import { timeParser } from "./parsers/time.js";
import { Refusal } from "./problem.js";
import type { DoubtChecks, SpeltColumn } from "./reading.js";
import { characterCount, quoted } from "./text.js";

const BOOLEANS = new Map([
  ...["true", "yes", "y", "t", "1"].map((word) => [word, true] as const),
  ...["false", "no", "n", "f", "0"].map((word) => [word, false] as const),
]);

function parseBoolean(text: string): boolean | Refusal {
  const word = text.trim();
  return (
    BOOLEANS.get(word.toLowerCase()) ??
    notAValue(word, "a boolean", () => "Write true/false, yes/no, Y/N, T/F or 1/0, or give the column a `map`.")
  );
}

function textParser(length = Infinity): (text: string) => string | Refusal {
  return (text) => {
    if (text.length <= length) return text;
    const count = characterCount(text);
    if (count <= length) return text;
    return new Refusal(
      "too long",
      () =>
        `${quoted(text)} has ${count} characters, and the column takes ${length}. Shorten it, or set \`length: ${count}\`.`,
    );
  };
}

/**
 * Picks a column's parser, once. It takes text that is not empty; every type but text ignores spaces around it.
 * Throws `UsageError` for a bad `format` or `zone`.
 */
export function valueParser(
  column: SpeltColumn,
  checks: DoubtChecks = {},
): (text: string) => NonNullable<Value> | Refusal {
  if (column.stored) return storedParser(column, valueParser({ ...column, stored: undefined }, checks));
  switch (column.type) {
    case "text":
      return textParser(column.length);
    case "integer":
    case "decimal":
      return numberParser(column, checks);
    case "float":
      return floatParser(column);
    case "time":
      return timeParser(column);
    case "date":
      return dateParser(column, checks);
    case "timestamp":
      return timestampParser(column, checks);
    case "boolean":
      return parseBoolean;
  }
}
