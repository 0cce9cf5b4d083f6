// Turns tokens into batches of well-formed records, and the others into problems.
import { isUtf8 } from "node:buffer";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { type Problem, problem } from "../../values/problem.js";
import { badEscapeMessage, escapeAdvice, quoteAdvice } from "../escaped/advice.js";
import { writtenRecords } from "../escaped/written.js";
import type { Header, RecordBatch } from "../extract.js";
import { encodingAdvice } from "../unreadable.js";
import { endOf, isBlank, startOf, tokenDetails, tokenField, widthOf } from "./fields.js";
import type { Layout } from "./top-rows.js";
import { NONE, PLAIN_QUOTE, type Tokens } from "./tokenizer.js";

export interface BatchOptions {
  spec: EntitySpec;
  layout: Layout;
  header: Header;
  encoding: string;
  /** How many malformed records are described in full. No report or rejects table has room for more. */
  described: number;
}

/** In one batch. A problem takes a hundred times the memory of a short line, and several batches wait at once. */
export const MOST_MALFORMED = 2048;

/** What is wrong with a record, short of saying it: most of a wholly malformed file is only counted. */
type Flaw = "NUL" | "bad bytes" | "stray quote" | "bad escape" | "too many fields" | "too few fields" | "wrong length";

export function strayQuoteMessage({
  line,
  swallowed,
  advice,
}: {
  line: number;
  swallowed: number;
  advice: string;
}): string {
  const lines = swallowed === 1 ? "the next line" : `the next ${swallowed} lines`;
  const finding = swallowed > 0 ? `runs on over ${lines}` : "is not closed at the end of its field";
  return `The quote that opens on line ${line} ${finding}. ${advice}`;
}

type Description = { message: string; record: string; fields: string[] };

export function textFlaw(bytes: Buffer): Flaw | null {
  return bytes.includes(0) ? "NUL" : isUtf8(bytes) ? null : "bad bytes";
}

/** Gives the maker of one file's `row-shape` and `encoding` problems. */
export function malformedProblems({ spec, header, encoding, described }: BatchOptions) {
  let made = 0;
  return (flaw: Flaw, line: number, describe: () => Description): Problem => {
    const code = flaw === "NUL" || flaw === "bad bytes" ? "encoding" : "row-shape";
    const cause = flaw === "bad bytes" ? `not ${encoding}` : flaw;
    if (made++ >= described) return { code, message: cause, line, column: null, value: null, cause };
    const { message, ...details } = describe();
    if (code === "row-shape") return problem(code, message, { line, cause, ...details });

    const field = details.fields.findIndex((text) => text.includes(flaw === "NUL" ? "␀" : "\ufffd"));
    const column = field < 0 ? null : (spec.columns[header.fieldOf.indexOf(field)]?.name ?? null);
    const advice =
      flaw === "NUL"
        ? "The record holds a NUL character, which no text may. Have the sender remove it."
        : `The record has bytes that ${encoding} does not allow. ${encodingAdvice(spec)}`;
    return problem(code, advice, { line, column, cause, ...details });
  };
}

function shapeMessage(flaw: Flaw, tokens: Tokens, record: number, { spec, layout, header }: BatchOptions): string {
  const line = tokens.lines[record]!;
  const lastLine = tokens.lines[record + 1]! - 1;
  const opened = tokens.faults.get(record)?.line;
  const text = tokens.bytes.subarray(startOf(tokens, record), endOf(tokens, record));
  const strayQuote = (line: number) =>
    strayQuoteMessage({ line, swallowed: lastLine - line, advice: quoteAdvice(text, layout.dialect) });
  if (opened !== undefined) return strayQuote(opened);
  const badEscape = tokens.plain?.badEscapes.get(record);
  if (badEscape) return badEscapeMessage(tokens.bytes, badEscape, spec);
  const width = widthOf(tokens, record);
  if (width === layout.paddedWidth) {
    return "The record has a value beyond the last named column. Remove it, or quote the value that holds a separator.";
  }
  const expected =
    header.line === null ? "the spec has" : layout.separatorEndsRecords ? "the others have" : `line ${header.line} has`;
  const endsInSeparator =
    width === layout.paddedWidth + 1 && tokenField(tokens, record, width - 1, layout.dialect.quote) === "";
  const surplus = endsInSeparator
    ? "Either a value holds the separator and needs quotes, or the record ends in a separator and others do not."
    : "A value that holds the separator must be in quotes.";
  const advice =
    escapeAdvice(text, layout.dialect, header.delimiter, spec) ??
    (lastLine > line && text.includes(layout.dialect.quote)
      ? strayQuote(line)
      : flaw === "too many fields"
        ? surplus
        : "A field is missing, or a value holds a line break and is not in quotes.");
  return `The record has ${width} field${width === 1 ? "" : "s"}, but ${expected} ${layout.paddedWidth}. ${advice}`;
}

/** The batches take over the tokens' arrays. */
export function createBatcher(options: BatchOptions): (tokens: Tokens) => Iterable<RecordBatch> {
  const { spec, layout, header } = options;
  const { dialect, paddedWidth } = layout;
  const width = header.names.length;
  const problemOf = malformedProblems(options);

  /** Where a file's lines end in separators, a record ends in as many, or plainly in none. */
  function shapeFlaw(tokens: Tokens, record: number, fields: number): Flaw | null {
    const isEmpty = (field: number): boolean => tokenField(tokens, record, field, dialect.quote) === "";
    if (fields === width && !isEmpty(width - 1)) return null;
    if (fields !== paddedWidth) return fields > paddedWidth ? "too many fields" : "too few fields";
    if (spec.extraColumns === "ignore") return null;
    const at = tokens.firsts[record]!;
    if (tokens.bounds[at + fields]! - tokens.bounds[at + width]! === fields - width) return null;
    for (let field = width; field < fields; field++) if (!isEmpty(field)) return "too many fields";
    return null;
  }

  const describer = (flaw: Flaw, tokens: Tokens, record: number) => () => ({
    ...tokenDetails(tokens, record, dialect.quote),
    message: shapeMessage(flaw, tokens, record, options),
  });

  return function* (tokens) {
    const { plain } = tokens;
    const values = plain ?? tokens;
    const { bytes, bounds, firsts, lines, faults } = values;
    const suspect = textFlaw(bytes.subarray(0, values.end)) !== null;
    const quote = plain ? PLAIN_QUOTE : tokens.quoted ? dialect.quote : NONE;
    const badEscapes = plain?.badEscapes.size ? plain.badEscapes : null;
    const written = plain && { written: writtenRecords(tokens) };
    let malformed: Problem[] = [];
    let kept = 0;
    for (let record = 0; record < tokens.count; record++) {
      if (isBlank(tokens, record, dialect.delimiter)) continue;
      const fields = widthOf(tokens, record);
      const flaw =
        (suspect ? textFlaw(bytes.subarray(startOf(values, record), endOf(values, record))) : null) ??
        (faults.size > 0 && faults.has(record) ? "stray quote" : null) ??
        (badEscapes?.has(record) ? "bad escape" : null) ??
        (fields === width && width === paddedWidth ? null : shapeFlaw(tokens, record, fields));
      if (flaw) {
        malformed.push(problemOf(flaw, lines[record]!, describer(flaw, tokens, record)));
        if (malformed.length < MOST_MALFORMED) continue;
        const copy = new Uint8Array(bytes.subarray(0, kept > 0 ? startOf(values, record) : 0));
        yield {
          bytes: copy,
          lines: lines.slice(0, kept),
          bounds: bounds.slice(0, kept * (width + 1)),
          width,
          quote,
          malformed,
          ...written,
        };
        [malformed, kept] = [[], 0];
        continue;
      }
      // In a clean file every record is in its place already.
      const from = firsts[record]!;
      const to = kept * (width + 1);
      if (from !== to) for (let bound = 0; bound <= width; bound++) bounds[to + bound] = bounds[from + bound]!;
      lines[kept++] = lines[record]!;
    }
    const arrays = {
      bytes: bytes.subarray(0, values.end),
      lines: lines.subarray(0, kept),
      bounds: bounds.subarray(0, kept * (width + 1)),
    };
    yield { ...arrays, width, quote, malformed, ...written };
  };
}
