// Finds where records and fields start and end. It never copies, trims or decodes a value.

export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const TAB = 0x09;
/** As a delimiter or quote: there is none. */
export const NONE = -1;

/** A separator's byte and a quote's. */
export interface Dialect {
  delimiter: number;
  quote: number;
}

export interface QuoteFault {
  kind: "unclosed" | "text-after";
  /** Where the quote opened. */
  line: number;
}

/** Whole records of any width, blank lines among them. */
export interface Tokens {
  bytes: Buffer;
  /** For each record: the place before its first byte, each separator's, and the place after its last byte. */
  bounds: Int32Array;
  /** Record `r` has `bounds[firsts[r] .. firsts[r + 1])`. */
  firsts: Int32Array;
  /** The line on which each record starts, and then the line after the last. */
  lines: Int32Array;
  count: number;
  /** Where the first record that is not whole yet starts. */
  end: number;
  quoted: boolean;
  /** By record. The one at `count`, if any, is that of the record that is not whole yet. */
  faults: Map<number, QuoteFault>;
}

const SEPARATOR = 1;
const LINE_END = 2;
const QUOTE = 4;

// Sized for the worst input and used again, so that the loop never checks for room.
const kinds = new Uint8Array(256);
let scratch = { bounds: new Int32Array(0), firsts: new Int32Array(0), lines: new Int32Array(0) };

function prepare(length: number, { delimiter, quote }: Dialect): typeof scratch {
  kinds.fill(0);
  kinds[LF] = kinds[CR] = LINE_END;
  if (delimiter !== NONE) kinds[delimiter] = SEPARATOR;
  if (quote !== NONE) kinds[quote] = QUOTE;
  if (scratch.lines.length < length + 2) {
    const room = length + 4096;
    scratch = { bounds: new Int32Array(2 * room), firsts: new Int32Array(room), lines: new Int32Array(room) };
  }
  return scratch;
}

export function isSpace(byte: number | undefined, delimiter: number): boolean {
  return (byte === SPACE || byte === TAB) && byte !== delimiter;
}

/**
 * Reads up to `most` records from the start of `bytes`, the first of them on `line`. Unless the bytes are the file's
 * `last`, a record counts only once its line break is certain: a CR at the very end may be half of a CRLF.
 */
export function tokenize(bytes: Buffer, dialect: Dialect, line: number, last: boolean, most = bytes.length): Tokens {
  const { delimiter, quote } = dialect;
  const length = !last && bytes[bytes.length - 1] === CR ? bytes.length - 1 : bytes.length;
  const { bounds, firsts, lines } = prepare(length, dialect);
  const faults = new Map<number, QuoteFault>();
  let count = 0;
  let end = 0;
  let quoted = false;
  let next = 1;
  bounds[0] = -1;
  firsts[0] = 0;
  lines[0] = line;

  for (let at = 0; at < length; at++) {
    // The hot loop. Every place is written down and only a separator's is kept, which leaves no branch to mispredict.
    const kind = kinds[bytes[at]!]!;
    bounds[next] = at;
    next = (next + (kind & SEPARATOR)) | 0;
    if (kind <= SEPARATOR) continue;

    if (kind === LINE_END) {
      if (bytes[at] === CR && at + 1 < length && bytes[at + 1] === LF) at++;
      firsts[++count] = ++next;
      lines[count] = ++line;
      bounds[next++] = at;
      end = at + 1;
      if (count === most) break;
      continue;
    }

    const fieldBound = bounds[next - 1]!;
    let before = at - 1;
    while (before > fieldBound && isSpace(bytes[before], delimiter)) before--;
    if (before > fieldBound) continue;

    quoted = true;
    const opened = line;
    for (at++; at < length; at++) {
      const byte = bytes[at]!;
      if (byte === quote) {
        if (at + 1 === length || bytes[at + 1] !== quote) break;
        at++;
      } else if (byte <= CR && (byte === CR || (byte === LF && bytes[at - 1] !== CR))) line++;
    }
    if (at === length) {
      faults.set(count, { kind: "unclosed", line: opened });
      break;
    }
    if (at + 1 === length || bytes[at + 1] === delimiter) continue;
    while (at + 1 < length && isSpace(bytes[at + 1], delimiter)) at++;
    const closesField = at + 1 === length || (kinds[bytes[at + 1]!]! & (SEPARATOR | LINE_END)) !== 0;
    if (!closesField && !faults.has(count)) faults.set(count, { kind: "text-after", line: opened });
  }

  if (last && end < length && count < most) {
    bounds[next] = end = length;
    firsts[++count] = next + 1;
    lines[count] = line + 1;
  }
  return {
    bytes,
    bounds: bounds.slice(0, firsts[count]),
    firsts: firsts.slice(0, count + 1),
    lines: lines.slice(0, count + 1),
    count,
    end,
    quoted,
    faults,
  };
}
