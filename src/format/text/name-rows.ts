// The lines among a file's records that only repeat or underline its column names.
import { endOf, startOf, tokenFields, widthOf } from "./fields.js";
import { type Dialect, NONE, type Tokens } from "./tokenizer.js";

export interface NameRows {
  count: number;
  firstLine: number | null;
}

const SPACE = 0x20;
/** What may lie around a name: spaces, a page break, and the byte-order mark of a file that was appended. */
const PADDING = Buffer.from(" \t\f\ufeff");

/** As sqlcmd, SQL*Plus and psql draw it. A record whose every value is one dash is a rule only under names as short. */
function isRule(fields: string[], names: string[]): boolean {
  if (fields.length === 1) return /^[-+ ]+$/.test(fields[0]!) && fields[0]!.includes("--");
  const underlines = (field: string, at: number) => /^-+$/.test(field) || (field === "" && !names[at]);
  const isLong = fields.some((field) => field.length > 1) || names.every((name) => name.length <= 1);
  return fields.length >= names.length && fields.every(underlines) && isLong;
}

/**
 * Gives a function that turns such lines into blank ones, which nothing counts or reads. It takes a body's pieces in
 * order. `lineBelow` is the line under the column-name row.
 */
export function nameRowSkipper(names: string[], dialect: Dialect, lineBelow: number) {
  const quote = dialect.quote === NONE ? null : String.fromCharCode(dialect.quote);
  const isPadding = new Uint8Array(256);
  for (const byte of quote ? [...PADDING, dialect.quote] : PADDING) isPadding[byte] = 1;
  const stems = names.map((name) => {
    const bytes = Buffer.from(quote ? name.split(quote)[0]! : name);
    const start = bytes.findIndex((byte) => !isPadding[byte]);
    return bytes.subarray(start < 0 ? bytes.length : start);
  });
  const skipped: NameRows = { count: 0, firstLine: null };
  let ruleLine = lineBelow;

  /** Runs for every record, so it compares bytes, and nearly always ends at the first. */
  function startsLikeNames({ bytes, bounds, firsts }: Tokens, record: number): boolean {
    for (let field = 0, bound = firsts[record]!; field < stems.length; field++, bound++) {
      const stem = stems[field]!;
      const end = bounds[bound + 1]!;
      let at = bounds[bound]! + 1;
      while (at < end && isPadding[bytes[at]!]) at++;
      for (let index = 0; index < stem.length; index++) if (bytes[at++] !== stem[index]) return false;
      if (at < end && stem.length > 0 && !isPadding[bytes[at]!]) return false;
    }
    return true;
  }

  function repeatsNames(tokens: Tokens, record: number): boolean {
    if (!startsLikeNames(tokens.plain ?? tokens, record) || widthOf(tokens, record) < names.length) return false;
    return tokenFields(tokens, record, dialect.quote).every((field, at) => {
      const name = (names[at] ?? "").trim();
      // After a byte-order mark, a quote does not open a field.
      return field.trim() === name || field === `\ufeff${quote}${name}${quote}`;
    });
  }

  function skip(tokens: Tokens): void {
    const { lines, count } = tokens;
    for (let record = 0; record < count; record++) {
      if (repeatsNames(tokens, record)) ruleLine = lines[record + 1]!;
      else if (lines[record] !== ruleLine || !isRule(tokenFields(tokens, record, dialect.quote), names)) continue;
      tokens.bytes.fill(SPACE, startOf(tokens, record), endOf(tokens, record));
      skipped.count++;
      skipped.firstLine ??= lines[record]!;
    }
  }

  return { skip, skipped };
}
