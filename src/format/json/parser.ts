// JSON as named values. The library reads the tokens, each number as its text; this holds them to the grammar.
import { createScanner, type JSONScanner } from "jsonc-parser";
import { quoted } from "../../values/text.js";
import { cutShort, malformed, tooLong } from "../document/faults.js";
import type { Listener, Name, Parser, ParserOptions } from "../document/syntax.js";
import { badBytesIn } from "../document/text-stream.js";
import { excerpt } from "../text/fields.js";
import { isJsonLines } from "./lines.js";

// The library's `SyntaxKind`, which is a `const enum` and so cannot be imported.
const OPEN_OBJECT = 1;
const CLOSE_OBJECT = 2;
const OPEN_ARRAY = 3;
const CLOSE_ARRAY = 4;
const COMMA = 5;
const COLON = 6;
const NULL = 7;
const FALSE = 9;
const STRING = 10;
const NUMBER = 11;
const LINE_BREAK = 14;
const SPACES = 15;
const END = 17;

// What may come next.
const TOP = 0;
const VALUE = 1;
const FIRST_ITEM = 2;
const KEY = 3;
const FIRST_KEY = 4;
const AFTER_KEY = 5;
const AFTER_VALUE = 6;
const LINE_END = 7;
const NOTHING = 8;
const EXPECTED = [
  "an object or an array",
  "a value",
  'a value or "]"',
  "a key in double quotes",
  'a key in double quotes or "}"',
  '":"',
  "a comma or a closing bracket",
  "the end of the line",
  "the end of the file",
];
/** By the library's `ScanError`. */
const BAD_TOKENS = [
  ...["", "", "has no closing quote", "is not a number"],
  ...[
    "has a \\u without four hex digits",
    "has a backslash that starts no escape",
    "holds a tab or a control character",
  ],
];

export function jsonParser(listener: Listener, options: ParserOptions): Parser {
  const { limits, isNested } = options;
  const isLines = !isNested && isJsonLines(options.top);
  /** For each open value, whether it is an array. */
  const open: boolean[] = [];
  let [expected, line, values] = [TOP, options.firstLine, 0];
  let key: Name = null;
  /** The text being scanned, and how much came before it. Between pieces, what could not be scanned yet. */
  let [text, before, scanner] = ["", 0, createScanner("")];
  let [lineStart, waitsFor] = [0, 0];
  let isCut = false;

  /** Returns false for a token that cannot come here. */
  function accept(token: number): boolean {
    if (expected === AFTER_KEY) return token === COLON && ((expected = VALUE), true);
    if (expected === AFTER_VALUE) {
      const isArray = open[open.length - 1];
      if (token === COMMA) return ((expected = isArray ? VALUE : KEY), true);
      return token === (isArray ? CLOSE_ARRAY : CLOSE_OBJECT) && close();
    }
    if (expected === KEY || expected === FIRST_KEY) {
      if (token !== STRING) return expected === FIRST_KEY && token === CLOSE_OBJECT && close();
      key = scanner.getTokenValue();
      expected = AFTER_KEY;
      return true;
    }
    if (expected !== VALUE && expected !== FIRST_ITEM) return acceptAtTop(token);
    if (token === OPEN_OBJECT || token === OPEN_ARRAY) return start(token === OPEN_ARRAY);
    if (token === CLOSE_ARRAY) return expected === FIRST_ITEM && close();
    if (token !== STRING && token !== NUMBER && (token < NULL || token > FALSE)) return false;
    listener.value(key, token === NULL ? "" : scanner.getTokenValue(), token === NUMBER);
    key = null;
    expected = AFTER_VALUE;
    return true;
  }

  /** Objects may follow each other. An array, or a document with a path into it, is all that a file holds. */
  function acceptAtTop(token: number): boolean {
    // Where files were joined, each may have brought its byte-order mark.
    if (scanner.getTokenValue() === "\ufeff" && token !== STRING) return true;
    if (expected !== TOP || (token !== OPEN_OBJECT && (token !== OPEN_ARRAY || isLines || values > 0))) return false;
    values++;
    return start(token === OPEN_ARRAY);
  }

  function start(isArray: boolean): true {
    listener.open(key, isArray);
    open.push(isArray);
    key = null;
    expected = isArray ? FIRST_ITEM : FIRST_KEY;
    return true;
  }

  function close(): true {
    const wasArray = open.pop();
    expected = open.length > 0 ? AFTER_VALUE : isLines ? LINE_END : wasArray || isNested ? NOTHING : TOP;
    // What follows on its line may yet show that a record is broken.
    if (expected !== LINE_END) listener.close(null);
    return true;
  }

  function findingOf(scanned: JSONScanner): string {
    const found = text.slice(scanned.getTokenOffset(), scanned.getPosition());
    if (badBytesIn(found) >= 0) return options.badBytes.message;
    const place = `${quoted(found)}, at character ${before + scanned.getTokenOffset() - lineStart + 1} of the line,`;
    const wanted = isLines && expected === TOP ? "an object" : EXPECTED[expected];
    const isAfterComma = /^[\]}]/.test(found) && (expected === KEY || (expected === VALUE && open.at(-1)));
    const misplaced = isAfterComma ? "follows a comma that has nothing after it" : `stands where ${wanted} should`;
    const fault = /^\/[/*]/.test(found)
      ? "is a comment, and JSON has none"
      : BAD_TOKENS[scanned.getTokenError()] || misplaced;
    return `This is not valid JSON: ${place} ${fault}. Have the sender correct it.`;
  }

  /** Gives up the rest of a line of JSON Lines. */
  function breakLine(message: string): void {
    const from = scanner.getTokenOffset();
    const end = from + text.slice(from).search(/[\r\n]|$/);
    const whole = text.slice(lineStart - before, end);
    listener.broken(message, whole);
    // A line that was cut after an object within it ends in a brace too, but has no fault before its end.
    const failsAtEnd = scanner.getPosition() >= end && scanner.getToken() > COLON;
    isCut = open.length > 0 && (failsAtEnd || !whole.trimEnd().endsWith("}"));
    [open.length, key, expected] = [0, null, TOP];
    scanner.setPosition(end);
  }

  function refuse(): void {
    if (isLines) return breakLine(findingOf(scanner));
    if (open.length > 0 && scanner.getPosition() >= text.trimEnd().length && scanner.getToken() > COLON)
      throw cutShort("JSON", line);
    const from = Math.max(lineStart - before, scanner.getTokenOffset() - 80, 0);
    throw malformed("JSON", findingOf(scanner), line, excerpt(/.*/.exec(text.slice(from, from + 300))![0]));
  }

  function endLine(): void {
    if (expected === TOP) return;
    if (expected !== LINE_END) return breakLine("The line ends before its object does. Each must be on one line.");
    listener.close(null);
    [expected, isCut] = [TOP, false];
  }

  /** Scans the tokens that end before `stop`, and keeps the rest. */
  function scan(stop: number): void {
    scanner = createScanner(text);
    let at = 0;
    for (; at < stop; at = scanner.getPosition()) {
      const token: number = scanner.scan();
      if (token === END || (scanner.getPosition() >= stop && token !== SPACES)) break;
      if (token === LINE_BREAK) {
        const next = scanner.getPosition();
        if (isLines) endLine();
        scanner.setPosition(next);
        lineStart = before + next;
        line++;
      } else if (token !== SPACES && ((scanner.getTokenError() as number) !== 0 || !accept(token))) refuse();
    }
    [text, before, scanner] = [text.slice(at), before + at, createScanner("")];
  }

  /** A final CR may be half of a line break. */
  function scanWholeLines(): void {
    const feed = text.lastIndexOf("\n");
    const lastBreak = Math.max(feed, feed + 1 + text.slice(feed + 1, -1).lastIndexOf("\r"));
    if (lastBreak >= 0) scan(lastBreak + 2);
  }

  return {
    write(piece) {
      // A long token is scanned again only once it has doubled.
      if (text.length + piece.length < waitsFor) return void (text += piece);
      // Unlike `+`, this gives a flat string, which is quicker to scan.
      text = [text, piece].join("");
      if (!isLines) scan(text.length);
      else scanWholeLines();
      if (text.length > limits.recordBytes + 1) throw tooLong(isLines ? "The line" : "A value", limits, line);
      waitsFor = 2 * text.length;
    },
    end() {
      scan(Infinity);
      if (expected === LINE_END) endLine();
      if (isCut || open.length > 0) throw cutShort("JSON", line);
      return expected === NOTHING;
    },
    line: () => line,
    position: () => before + scanner.getPosition(),
  };
}
