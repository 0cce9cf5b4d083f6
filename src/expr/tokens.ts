import { quoted } from "../values/text.js";
import { ExpressionError } from "./expression-error.js";

export interface Token {
  /** A `word` is bare, and so may be a keyword; a `name` was in double quotes. */
  kind: "word" | "name" | "text" | "number" | "symbol" | "end";
  /** Without its quotes. */
  text: string;
  offset: number;
}

const LONGEST_EXPRESSION = 100_000;

const WORD = /[\p{L}_][\p{L}\p{M}\p{N}_]*/uy;
const PATTERNS = [
  ["word", WORD],
  ["number", /\d+(?:\.\d*)?|\.\d+/y],
  // Not `--`: in SQL it hides the rest of the line, and YAML may have folded several lines into one.
  ["symbol", /<=|>=|<>|!=|\|\||-(?!-)|=(?!=)|[+*/%<>(),.]/y],
  ["text", /'(?:[^']|'')*'(?!')/y],
  ["name", /"(?:[^"]|"")*"(?!")/y],
] as const;

const ADVICE: [characters: string, advice: string][] = [
  [`'"`, "This quote is never closed. A quote inside quotes is written twice."],
  ["‘’“”„", "This is a curly quote. Use 'plain single quotes' for text, and plain double quotes for a name."],
  ["`[", 'A name with spaces or punctuation goes in "double quotes".'],
  ["-", 'An expression has no "--" comments. Use a YAML comment (#), or "- -" for two minus signs.'],
  ["=", 'Write "=", not "==".'],
  ["&", 'Write "and" to join conditions, or "||" to join text.'],
  ["!", 'Write "not".'],
];

function matchAt(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0];
}

function tokenAt(text: string, offset: number): [token: Token, end: number] {
  for (const [kind, pattern] of PATTERNS) {
    const found = matchAt(pattern, text, offset);
    if (found === undefined) continue;
    const end = offset + found.length;
    const tail = kind === "number" && matchAt(WORD, text, end);
    if (tail) {
      const advice = 'Write a number in full, and put a name that starts with a digit in "double quotes".';
      throw new ExpressionError(`${quoted(found + tail)} is not a number. ${advice}`, offset);
    }
    const quote = found[0]!;
    const inner = kind === "text" || kind === "name" ? found.slice(1, -1).replaceAll(quote + quote, quote) : found;
    return [{ kind, text: inner, offset }, end];
  }
  const character = String.fromCodePoint(text.codePointAt(offset)!);
  const advice = ADVICE.find(([characters]) => characters.includes(character))?.[1];
  throw new ExpressionError(advice ?? `${quoted(character)} has no meaning in an expression.`, offset);
}

/** The last token is always `end`. */
export function tokenize(text: string): Token[] {
  if (text.length > LONGEST_EXPRESSION) {
    const advice = "Move long lists into an entity, and look them up.";
    throw new ExpressionError(`An expression may have ${LONGEST_EXPRESSION} characters at most. ${advice}`, 0);
  }
  const tokens: Token[] = [];
  for (let offset = 0; ;) {
    offset += matchAt(/\s*/y, text, offset)!.length;
    if (offset === text.length) return [...tokens, { kind: "end", text: "", offset }];
    const [token, end] = tokenAt(text, offset);
    tokens.push(token);
    offset = end;
  }
}
