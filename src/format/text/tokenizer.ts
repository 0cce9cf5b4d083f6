// Finds where records and fields start and end. It never copies, trims or decodes a value.
import { type Arena, copyOfWords, newArena } from "../../values/arena.js";
import { withFixedArrays } from "../../values/fixed-arrays.js";

export const LF = 0x0a;
export const CR = 0x0d;
/** As a delimiter or quote: there is none. */
export const NONE = -1;

/** A separator's byte and a quote's. */
export interface Dialect {
  /** `NONE` too where the separator is longer than a byte. */
  delimiter: number;
  quote: number;
  escape?: number;
  /** Takes the place of `tokenize`, for escapes and longer separators. */
  tokenize?(bytes: Buffer, line: number, last: boolean, most: number, arena: Arena): Tokens;
}

/** The quote of `Tokens.plain`, whatever the file's is. */
export const PLAIN_QUOTE = 0x22;

export interface BadEscape {
  kind: "unknown" | "doubtful";
  /** Its place among the file's own bytes. */
  at: number;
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
  /** Whether these are the file's last. */
  last: boolean;
  quoted: boolean;
  /** By record. The one at `count`, if any, is that of the record that is not whole yet. */
  faults: Map<number, QuoteFault>;
  /** With escapes or a longer separator: the same records without them. Fields are read from these. */
  plain?: Tokens & { badEscapes: Map<number, BadEscape> };
}

export function isSpace(byte: number | undefined, delimiter: number): boolean {
  return (byte === 0x20 || byte === 0x09) && byte !== delimiter;
}

const BYTES_A_BOUND = 4;

// The loop never checks for room: what it writes past an array's end is lost, and it is then run again with more.
const scannerFor = withFixedArrays(2 ** 19, (room) => {
  const arrays = {
    bytes: new Uint8Array(BYTES_A_BOUND * room + 1),
    /** What each byte is: 0 part of a field, 1 a separator, 2 a quote or line break. */
    kinds: new Uint8Array(256),
    bounds: new Int32Array(room),
    firsts: new Int32Array(room >> 1),
    lines: new Int32Array(room >> 1),
  };

  /** The hot loop. Fills in the arrays, and the rest of `tokens`, and returns how many bounds it needed. */
  function scan(length: number, dialect: Dialect, most: number, tokens: Tokens): number {
    const { bytes, kinds, bounds, firsts, lines } = arrays;
    const { last, faults } = tokens;
    const delimiter = dialect.delimiter | 0;
    const quote = dialect.quote | 0;
    let line = lines[0]!;
    let count = 0;
    let end = 0;
    let next = 1;
    let at = 0;

    for (;;) {
      // The place is always written and only sometimes kept, which leaves no branch to mispredict.
      for (let kind; (kind = kinds[bytes[at]!]!) < 2;) {
        bounds[next] = at;
        next = (next + kind) | 0;
        at = (at + 1) | 0;
        if ((kind = kinds[bytes[at]!]!) === 2) break;
        bounds[next] = at;
        next = (next + kind) | 0;
        at = (at + 1) | 0;
      }
      if (at === length) break;

      const byte = bytes[at++]!;
      if (byte === LF || byte === CR) {
        bounds[next++] = at - 1;
        if (byte === CR && at < length && bytes[at] === LF) at++;
        firsts[++count] = next;
        lines[count] = ++line;
        bounds[next++] = at - 1;
        end = at;
        if (count === most) break;
      } else if (opensField(bytes, at - 1, bounds[next - 1]!, delimiter)) {
        tokens.quoted = true;
        let opened = line;
        for (;;) {
          while (kinds[bytes[at]!]! < 2) at++;
          if (at === length) {
            faults.set(count, { kind: "unclosed", line: opened });
            break;
          }
          const inner = bytes[at++]!;
          if (inner !== quote) {
            if (inner === CR || bytes[at - 2] !== CR) line++;
          } else if (at + 1 < length && bytes[at] === delimiter && bytes[at + 1] === quote) {
            // One quoted field leads straight into the next.
            bounds[next++] = at;
            at += 2;
            opened = line;
          } else if (at < length && bytes[at] === quote) {
            at++;
          } else {
            if (!closesField(bytes, at, length, delimiter) && !faults.has(count)) {
              faults.set(count, { kind: "text-after", line: opened });
            }
            break;
          }
        }
      }
    }

    if (last && end < length && count < most) {
      bounds[next] = end = length;
      firsts[++count] = next + 1;
      // Only an unclosed quote can have taken in the last line break.
      lines[count] = bytes[length - 1] === LF || bytes[length - 1] === CR ? line : line + 1;
    }
    tokens.count = count;
    tokens.end = end;
    return next + 4;
  }

  return { ...arrays, scan };
});

function opensField(bytes: Uint8Array, quoteAt: number, fieldBound: number, delimiter: number): boolean {
  let before = quoteAt - 1;
  while (before > fieldBound && isSpace(bytes[before], delimiter)) before--;
  return before === fieldBound;
}

function closesField(bytes: Uint8Array, at: number, length: number, delimiter: number): boolean {
  while (at < length && isSpace(bytes[at], delimiter)) at++;
  return at === length || bytes[at] === delimiter || bytes[at] === LF || bytes[at] === CR;
}

/**
 * Reads up to `most` records from the start of `bytes`, the first of them on `line`. Unless the bytes are the file's
 * `last`, a record counts only once its line break is certain: a CR at the very end may be half of a CRLF.
 */
export function tokenize(
  bytes: Buffer,
  dialect: Dialect,
  line: number,
  last: boolean,
  most = bytes.length,
  arena = newArena(),
): Tokens {
  if (dialect.tokenize) return dialect.tokenize(bytes, line, last, most, arena);
  const length = !last && bytes.at(-1) === CR ? bytes.length - 1 : bytes.length;
  const { delimiter, quote } = dialect;
  for (let room = Math.ceil(length / BYTES_A_BOUND); ;) {
    const { bytes: input, kinds, bounds, firsts, lines, scan } = scannerFor(room);
    const tokens: Tokens = { bytes, bounds, firsts, lines, count: 0, end: 0, last, quoted: false, faults: new Map() };
    bytes.copy(input, 0, 0, length);
    // This stops the loop.
    input[length] = LF;
    kinds.fill(0);
    if (quote !== NONE) kinds[quote] = 2;
    if (delimiter !== NONE) kinds[delimiter] = 1;
    kinds[LF] = kinds[CR] = 2;
    [bounds[0], firsts[0], lines[0]] = [-1, 0, line];
    if ((room = scan(length, dialect, most, tokens)) > bounds.length) continue;
    tokens.bounds = copyOfWords(arena, bounds.subarray(0, firsts[tokens.count]));
    tokens.firsts = copyOfWords(arena, firsts.subarray(0, tokens.count + 1));
    tokens.lines = copyOfWords(arena, lines.subarray(0, tokens.count + 1));
    return tokens;
  }
}
