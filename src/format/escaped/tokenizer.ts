// Tokenizes text with escapes or a longer separator. Its values cannot be read where they lie, so each record is also
// rewritten as plain delimited text. The ordinary tokenizer is spared all of this.
import { type Arena, copyOfBytes, copyOfWords } from "../../values/arena.js";
import { withFixedArrays } from "../../values/fixed-arrays.js";
import { type BadEscape, CR, LF, NONE, PLAIN_QUOTE, type Tokens } from "../text/tokenizer.js";

export interface Syntax {
  separator: Buffer;
  quote: number;
  escape: number;
  /** `text`: any character may be escaped, anywhere. `csv`: only a quote or an escape is, and only within quotes. */
  style: "text" | "csv" | undefined;
  /** With no style, this makes an unquoted `\t` doubtful: such a file may be of either. */
  fileHasQuotes: boolean;
}

const SPACE = 0x20;
const TAB = 0x09;
const PIPE = 0x7c;
const CAPITAL_N = 0x4e;

/** The letters with which PostgreSQL and MySQL spell control characters. */
export const CONTROLS = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", Z: "\x1a", 0: "\0" };

/** What each byte means after an escape. Another letter or digit is no escape that anyone writes. */
const UNESCAPED = Int16Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (!/[a-z\d]/i.test(character)) return byte;
  return CONTROLS[character as keyof typeof CONTROLS]?.charCodeAt(0) ?? NONE;
});

// A lone quote grows most, to four bytes. A line break alone is a record, and has two bounds.
const scannerFor = withFixedArrays(2 ** 19, (room) => {
  const arrays = {
    input: new Uint8Array(room + 2),
    output: new Uint8Array(4 * room + 8),
    /** 1 for each byte that cannot simply be copied. */
    stops: new Uint8Array(256),
    bounds: new Int32Array(2 * room + 4),
    plainBounds: new Int32Array(2 * room + 4),
    firsts: new Int32Array(room + 2),
    lines: new Int32Array(room + 2),
  };

  function isSeparatorAt(at: number, length: number, separator: Buffer): boolean {
    if (at + separator.length > length) return false;
    for (let index = 0; index < separator.length; index++)
      if (arrays.input[at + index] !== separator[index]) return false;
    return true;
  }

  /** The hot loop. Fills in the arrays and the rest of `tokens`, and returns the size of the whole records' output. */
  function scan(length: number, syntax: Syntax, most: number, tokens: Tokens, badEscapes: Map<number, BadEscape>) {
    const { input, output, stops, bounds, plainBounds, firsts, lines } = arrays;
    const { separator, quote, escape, style } = syntax;
    const { last, faults } = tokens;
    const isText = escape !== NONE && style !== "csv";
    let line = lines[0]!;
    let at = 0;
    let size = 0;
    let next = 0;
    let wholeSize = 0;

    while (at < length && tokens.count < most) {
      const record = tokens.count;
      const start = at;
      let isFilled = false;
      let hasQuotes = syntax.fileHasQuotes;
      let doubtful = NONE;
      bounds[next] = at - 1;
      plainBounds[next++] = size - 1;

      for (let isSeparated = true; isSeparated;) {
        while ((input[at] === SPACE || input[at] === TAB) && !isSeparatorAt(at, length, separator)) at++;
        const valueStart = at;
        const opened = line;
        // This place becomes a quote if the value turns out to need one.
        const open = size++;
        const isQuoted = input[at] === quote;
        let inQuotes = isQuoted;
        let needsQuotes = isQuoted;
        /** Spaces up to here were quoted or escaped, and so are kept. */
        let kept = size;
        let closed = size;
        let nullAt = NONE;
        if (isQuoted) at++;

        for (;;) {
          for (let byte; stops[(byte = input[at]!)] === 0; at++) output[size++] = byte;
          if (at >= length) {
            isSeparated = false;
            break;
          }
          let byte = input[at]!;
          if (!inQuotes) {
            isSeparated = isSeparatorAt(at, length, separator);
            // MySQL leaves a carriage return in a value as it is.
            const endsLine = byte === CR && (!isText || (at + 1 < length ? input[at + 1] === LF : last));
            if (isSeparated || endsLine || byte === LF) break;
          }
          at++;
          const following = at < length ? input[at]! : NONE;
          if (byte === escape && (isText || (inQuotes && (following === quote || following === escape)))) {
            const meant = following === NONE ? NONE : UNESCAPED[following]!;
            if (following === CAPITAL_N && size === open + 1) nullAt = at - 1;
            else if (meant === NONE && !badEscapes.has(record)) badEscapes.set(record, { kind: "unknown", at: at - 1 });
            if (meant !== NONE) {
              if (meant !== following && !inQuotes && doubtful === NONE) doubtful = at - 1;
              byte = meant;
              at++;
              if (following === CR && at < length && input[at] === LF) {
                output[size++] = CR;
                byte = input[at++]!;
              }
              if (following === CR || following === LF) line++;
              kept = size + 1;
              needsQuotes = true;
            }
          } else if (byte === quote && inQuotes) {
            if (following !== quote) {
              inQuotes = false;
              kept = closed = size;
              continue;
            }
            at++;
          } else if (byte === LF || (byte === CR && following !== LF)) line++;
          output[size++] = byte;
          if (byte !== PLAIN_QUOTE) continue;
          output[size++] = byte;
          kept = size;
          needsQuotes = true;
        }

        if (inQuotes) faults.set(record, { kind: "unclosed", line: opened });
        else {
          while (size > kept && (output[size - 1] === SPACE || output[size - 1] === TAB)) size--;
          if (isQuoted && size > closed && !faults.has(record))
            faults.set(record, { kind: "text-after", line: opened });
        }
        if (nullAt !== NONE) {
          if (size === open + 3) size = open + 1;
          else if (!badEscapes.has(record)) badEscapes.set(record, { kind: "unknown", at: nullAt });
        }
        output[open] = needsQuotes ? PLAIN_QUOTE : SPACE;
        if (needsQuotes) output[size++] = PLAIN_QUOTE;
        isFilled ||= at > valueStart;
        hasQuotes ||= isQuoted;
        tokens.quoted ||= isQuoted;
        bounds[next] = at;
        plainBounds[next++] = size;
        output[size++] = PIPE;
        if (isSeparated) at += separator.length;
      }

      if (at >= length && !last) break;
      // A line of separators only is blank, which is not to be seen from the bytes of a longer one.
      if (!isFilled) bounds[next - 1] = start;
      if (doubtful !== NONE && hasQuotes && style === undefined && !badEscapes.has(record))
        badEscapes.set(record, { kind: "doubtful", at: doubtful });
      // Only an unclosed quote or an escape can have taken in the last line break.
      if (at < length || (input[at - 1] !== LF && input[at - 1] !== CR)) line++;
      if (at < length) at += input[at] === CR && at + 1 < length && input[at + 1] === LF ? 2 : 1;
      firsts[++tokens.count] = next;
      lines[tokens.count] = line;
      tokens.end = at;
      wholeSize = size;
    }
    return wholeSize;
  }

  return { ...arrays, scan };
});

/** Like `tokenize`, which calls it for a dialect that has such a syntax. */
export function tokenizeEscaped(
  bytes: Buffer,
  syntax: Syntax,
  line: number,
  last: boolean,
  most: number,
  arena: Arena,
): Tokens {
  const length = !last && bytes.at(-1) === CR ? bytes.length - 1 : bytes.length;
  const { input, output, stops, bounds, plainBounds, firsts, lines, scan } = scannerFor(length);
  bytes.copy(input, 0, 0, length);
  // This stops the loop.
  input[length] = LF;
  stops.fill(0);
  for (const byte of [LF, CR, PLAIN_QUOTE, syntax.separator[0]!, syntax.quote, syntax.escape]) stops[byte] = 1;
  [firsts[0], lines[0]] = [0, line];

  const tokens: Tokens = { bytes, bounds, firsts, lines, count: 0, end: 0, last, quoted: false, faults: new Map() };
  const badEscapes = new Map<number, BadEscape>();
  const size = scan(length, syntax, most, tokens, badEscapes);
  const used = firsts[tokens.count];
  tokens.bounds = copyOfWords(arena, bounds.subarray(0, used));
  tokens.firsts = copyOfWords(arena, firsts.subarray(0, tokens.count + 1));
  tokens.lines = copyOfWords(arena, lines.subarray(0, tokens.count + 1));
  const plain = {
    bytes: copyOfBytes(arena, output.subarray(0, size)),
    bounds: copyOfWords(arena, plainBounds.subarray(0, used)),
  };
  return { ...tokens, plain: { ...tokens, ...plain, end: size, badEscapes } };
}
