// Counts a body's records, and notes what would explain a count that is wrong.
import { quoteAdvice } from "../escaped/advice.js";
import { endOf, isBlank, startOf, widthOf } from "../text/fields.js";
import type { Layout } from "../text/top-rows.js";
import type { Tokens } from "../text/tokenizer.js";

/** A quoted value that holds what look like whole records. */
interface StrayQuote {
  line: number;
  swallowed: number;
  /** Whether its quoting is wrong, and not merely suspect. */
  certain: boolean;
  advice: string;
}

export interface Tally {
  records: number;
  strayQuote: StrayQuote | null;
  /** The line of the first record with too few fields, as each half of a broken one has. */
  firstNarrow?: number;
}

function strayQuoteIn(tokens: Tokens, record: number, layout: Layout): StrayQuote | null {
  const fault = tokens.faults.get(record);
  const line = fault?.line ?? tokens.lines[record]!;
  const end = endOf(tokens, record);
  const bytes = tokens.bytes.subarray(startOf(tokens, record), end);
  const text = bytes.toString("latin1");
  const swallowed = tokens.lines[record + 1]! - line - 1;
  const separators = text.split(String.fromCharCode(layout.dialect.delimiter)).length - 1;
  const likely = fault !== undefined || separators >= 2 * (layout.paddedWidth - 1);
  // A line break may also be an escaped one.
  if (!likely || swallowed <= 0 || !bytes.includes(layout.dialect.quote)) return null;
  return { line, swallowed, certain: fault !== undefined, advice: quoteAdvice(bytes, layout.dialect) };
}

export function countRecords(tally: Tally, tokens: Tokens, layout: Layout): void {
  const { lines, faults } = tokens;
  const width = layout.fixedWidth ? 0 : (layout.header?.names.length ?? 0);
  for (let record = 0; record < tokens.count; record++) {
    if (isBlank(tokens, record, layout.dialect.delimiter)) continue;
    tally.records++;
    if (widthOf(tokens, record) < width) tally.firstNarrow ??= lines[record];
    if (lines[record + 1]! - lines[record]! === 1 || tally.strayQuote?.certain) continue;
    if (!tally.strayQuote || faults.has(record))
      tally.strayQuote = strayQuoteIn(tokens, record, layout) ?? tally.strayQuote;
  }
}
