// Finds where records and fields start and end. It never copies, trims or decodes a value.
import { copyOfWords, newArena } from "../../values/arena.js";
import { viewOf } from "../../values/packed-rows.js";

export const LF = 0x0a;
export const CR = 0x0d;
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
  /** Whether these are the file's last. */
  last: boolean;
  quoted: boolean;
  /** By record. The one at `count`, if any, is that of the record that is not whole yet. */
  faults: Map<number, QuoteFault>;
}

// Sized for the worst input and used again, so that the loop never checks for room.
let scratch = { bounds: new Int32Array(0), firsts: new Int32Array(0), lines: new Int32Array(0) };

function scratchFor(length: number): typeof scratch {
  if (scratch.lines.length < length + 2) {
    const room = length + 4096;
    scratch = { bounds: new Int32Array(2 * room), firsts: new Int32Array(room), lines: new Int32Array(room) };
  }
  return scratch;
}

export function isSpace(byte: number | undefined, delimiter: number): boolean {
  return (byte === 0x20 || byte === 0x09) && byte !== delimiter;
}

// A loop over single bytes takes twice as long as all the rest of reading, so four are looked at in one word.
// A mask has the top bit of each byte that is of interest.

const fourTimes = (byte: number): number => Math.imul(byte, 0x01010101);

function zeroBytes(word: number): number {
  return ~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word | 0x7f7f7f7f);
}

/** Quotes, and controls up to CR. Bytes after the first may be marked wrongly. */
function stopBytes(word: number, quotes: number): number {
  return (((word - 0x0e0e0e0e) & ~word) | (((word ^ quotes) - 0x01010101) & ~(word ^ quotes))) & ~0x7f7f7f7f;
}

function firstByte(mask: number): number {
  return (31 - Math.clz32(mask & (~mask + 1))) >> 3;
}

/**
 * The hot loop. Fills in `tokens`. Its numbers are written out because a bundler turns named constants into variables.
 */
function scan(bytes: Buffer, length: number, dialect: Dialect, most: number, tokens: Tokens): void {
  const { bounds, firsts, lines, last, faults } = tokens;
  const delimiter = dialect.delimiter | 0;
  const quote = dialect.quote | 0;
  const words = viewOf(bytes);
  const lastWord = length - 4;
  const delimiters = fourTimes(delimiter);
  const anyDelimiter = delimiter === NONE ? 0 : -1;
  const quotes = fourTimes(quote);
  let line = lines[0]!;
  let count = 0;
  let end = 0;
  let next = 1;
  let at = 0;

  while (at < length) {
    while (at <= lastWord) {
      const word = words.getInt32(at, true);
      let separators = zeroBytes(word ^ delimiters) & anyDelimiter;
      const stops = stopBytes(word, quotes) & ~separators;
      separators &= (stops - 1) & ~stops;
      // The place is always written and only sometimes kept, which leaves no branch to mispredict.
      do {
        bounds[next] = (at + firstByte(separators)) | 0;
        next = (next + ((separators | (~separators + 1)) >>> 31)) | 0;
        separators &= separators - 1;
      } while (separators !== 0);
      if (stops !== 0) {
        at += firstByte(stops);
        break;
      }
      at += 4;
    }
    if (at === length) break;

    const byte = bytes[at++]!;
    if (byte === 0x0a || byte === 0x0d) {
      bounds[next++] = at - 1;
      if (byte === 0x0d && at < length && bytes[at] === 0x0a) at++;
      firsts[++count] = next;
      lines[count] = ++line;
      bounds[next++] = at - 1;
      end = at;
      if (count === most) break;
    } else if (byte === delimiter) {
      bounds[next++] = at - 1;
    } else if (byte === quote && opensField(bytes, at - 1, bounds[next - 1]!, delimiter)) {
      tokens.quoted = true;
      let opened = line;
      for (;;) {
        let stops = 0;
        while (at <= lastWord && (stops = stopBytes(words.getInt32(at, true), quotes)) === 0) at += 4;
        if (stops !== 0) at += firstByte(stops);
        if (at === length) {
          faults.set(count, { kind: "unclosed", line: opened });
          break;
        }
        const inner = bytes[at++]!;
        if (inner !== quote) {
          if (inner === 0x0d || (inner === 0x0a && bytes[at - 2] !== 0x0d)) line++;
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
}

function opensField(bytes: Buffer, quoteAt: number, fieldBound: number, delimiter: number): boolean {
  let before = quoteAt - 1;
  while (before > fieldBound && isSpace(bytes[before], delimiter)) before--;
  return before === fieldBound;
}

function closesField(bytes: Buffer, at: number, length: number, delimiter: number): boolean {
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
  const length = !last && bytes.at(-1) === CR ? bytes.length - 1 : bytes.length;
  const { bounds, firsts, lines } = scratchFor(length);
  const tokens: Tokens = { bytes, bounds, firsts, lines, count: 0, end: 0, last, quoted: false, faults: new Map() };
  bounds[0] = -1;
  firsts[0] = 0;
  lines[0] = line;
  scan(bytes, length, dialect, most, tokens);
  tokens.bounds = copyOfWords(arena, bounds.subarray(0, firsts[tokens.count]));
  tokens.firsts = copyOfWords(arena, firsts.subarray(0, tokens.count + 1));
  tokens.lines = copyOfWords(arena, lines.subarray(0, tokens.count + 1));
  return tokens;
}
