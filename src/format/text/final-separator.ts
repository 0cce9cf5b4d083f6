// Some writers put a separator after every value, but only between the column names.
import { isBlank, tokenField, widthOf } from "./fields.js";
import { nameRowSkipper } from "./name-rows.js";
import { type Dialect, type Tokens, tokenize } from "./tokenizer.js";

/** Leaves room for blank lines and a rule of dashes above the first record. */
const FIRST_LINES = 8;

/**
 * Whether the records in `bytes` have one field more than `names`, and that one empty. A record with just as many
 * fields rules it out: the longer ones may then hold a separator in a value. The `unsure` last lines are left out.
 */
export function recordsEndInSeparator(bytes: Buffer, names: string[], dialect: Dialect, unsure: number): boolean {
  const width = names.length;
  const recordsIn = (tokens: Tokens) =>
    Array.from({ length: tokens.count }, (_, record) => record).filter(
      (record) => !isBlank(tokens, record, dialect.delimiter),
    );
  const endsInSeparator = (tokens: Tokens) => (record: number) =>
    widthOf(tokens, record) === width + 1 && tokenField(tokens, record, width, dialect.quote) === "";

  const first = tokenize(bytes, dialect, 1, true, FIRST_LINES);
  if (!recordsIn(first).some(endsInSeparator(first))) return false;

  // The skipper writes to the bytes, so it gets a copy.
  const tokens = tokenize(Buffer.from(bytes), dialect, 1, true);
  nameRowSkipper(names, dialect, 1).skip(tokens);
  const records = recordsIn(tokens).slice(0, -unsure || undefined);
  if (records.some((record) => widthOf(tokens, record) === width)) return false;
  return 2 * records.filter(endsInSeparator(tokens)).length > records.length;
}
