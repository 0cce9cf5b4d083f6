// Expression text to a tree, by precedence climbing. The precedence is PostgreSQL's.
import { quoted } from "../values/text.js";
import { ExpressionError } from "./expression-error.js";
import { tokenize, type Token } from "./tokens.js";

export type Node = { offset: number } & (
  | { kind: "literal"; type: "number" | "text" | "date" | "time" | "timestamp" | "boolean" | "null"; text: string }
  | { kind: "column"; name: string; lookup: string | null; inQuotes: boolean }
  | { kind: "operator" | "function"; name: string; operands: Node[]; depth: number }
);

/** The functions of many rows. */
export const AGGREGATES = ["count", "sum", "min", "max"];

interface Cursor {
  tokens: Token[];
  at: number;
  nesting: number;
}

/** Bounds the stack, in parsing and in evaluating. */
const DEEPEST = 300;

const NOT_POWER = 3;
const MATCH_POWER = 6;
const SIGN_POWER = 10;
const POWERS = new Map([
  ["or", 1],
  ["and", 2],
  ["is", 4],
  ...["=", "<>", "!=", "<", "<=", ">", ">="].map((name) => [name, 5] as const),
  ...["not", "between", "in", "like"].map((name) => [name, MATCH_POWER] as const),
  ["||", 7],
  ...["+", "-"].map((name) => [name, 8] as const),
  ...["*", "/", "%"].map((name) => [name, 9] as const),
]);
const RESERVED = new Set(["and", "or", "is", "between", "in", "like", "when", "then", "else", "end"]);

const peek = (cursor: Cursor): Token => cursor.tokens[cursor.at]!;
const next = (cursor: Cursor): Token => cursor.tokens[cursor.at++]!;
const keywordOf = ({ kind, text }: Token): string => (kind === "word" || kind === "symbol" ? text.toLowerCase() : "");

function accept(cursor: Cursor, keyword: string): boolean {
  const found = keywordOf(peek(cursor)) === keyword;
  if (found) cursor.at++;
  return found;
}

function unexpected(token: Token, wanted: string, advice = ""): ExpressionError {
  const found = token.kind === "end" ? "the expression ends" : `found ${quoted(token.text)}`;
  return new ExpressionError(`Expected ${wanted}, but ${found}.${advice}`, token.offset);
}

function expect(cursor: Cursor, keyword: string): void {
  if (!accept(cursor, keyword)) throw unexpected(peek(cursor), `"${keyword}"`);
}

function tooDeep(offset: number): ExpressionError {
  const advice = 'Split it over several derived columns, or use "in" for a long chain of "or".';
  return new ExpressionError(`The expression is more than ${DEEPEST} levels deep. ${advice}`, offset);
}

function apply(name: string, offset: number, operands: Node[], kind: "operator" | "function" = "operator"): Node {
  const depth = 1 + operands.reduce((most, operand) => Math.max(most, "depth" in operand ? operand.depth : 0), 0);
  if (depth > DEEPEST) throw tooDeep(offset);
  return { kind, name, operands, depth, offset };
}

function parseList(cursor: Cursor): Node[] {
  expect(cursor, "(");
  const items = [parseAbove(cursor, 0)];
  while (accept(cursor, ",")) items.push(parseAbove(cursor, 0));
  expect(cursor, ")");
  return items;
}

/** Operands: the subject if there is one, each `when` and `then`, and the `else`, which is NULL if left out. */
function parseCase(cursor: Cursor, offset: number): Node {
  const hasSubject = keywordOf(peek(cursor)) !== "when";
  const operands = hasSubject ? [parseAbove(cursor, 0)] : [];
  expect(cursor, "when");
  do {
    operands.push(parseAbove(cursor, 0));
    expect(cursor, "then");
    operands.push(parseAbove(cursor, 0));
  } while (accept(cursor, "when"));
  operands.push(accept(cursor, "else") ? parseAbove(cursor, 0) : { kind: "literal", type: "null", text: "", offset });
  expect(cursor, "end");
  return apply(hasSubject ? "case of" : "case", offset, operands);
}

function parseColumn(cursor: Cursor, first: Token): Node {
  const column = { kind: "column", offset: first.offset } as const;
  if (!accept(cursor, ".")) return { ...column, name: first.text, lookup: null, inQuotes: first.kind === "name" };
  const second = next(cursor);
  if (second.kind !== "word" && second.kind !== "name") throw unexpected(second, "a column's name");
  return { ...column, name: second.text, lookup: first.text, inQuotes: false };
}

function parseWord(cursor: Cursor, token: Token): Node {
  const { offset } = token;
  const word = keywordOf(token);
  if (word === "not") return apply("not", offset, [parseAbove(cursor, NOT_POWER)]);
  if (word === "case") return parseCase(cursor, offset);
  if (word === "null") return { kind: "literal", type: "null", text: word, offset };
  if (word === "true" || word === "false") return { kind: "literal", type: "boolean", text: word, offset };
  if (RESERVED.has(word)) throw unexpected(token, "a value", ' A column of that name goes in "double quotes".');
  if ((word === "date" || word === "time" || word === "timestamp") && peek(cursor).kind === "text") {
    return { kind: "literal", type: word, text: next(cursor).text, offset };
  }
  if (keywordOf(peek(cursor)) !== "(") return parseColumn(cursor, token);
  if (word === "count" && keywordOf(cursor.tokens[cursor.at + 1]!) === "*") {
    cursor.at += 2;
    expect(cursor, ")");
    return apply(word, offset, [{ kind: "literal", type: "boolean", text: "true", offset }], "function");
  }
  if (keywordOf(cursor.tokens[cursor.at + 1]!) !== ")") return apply(word, offset, parseList(cursor), "function");
  cursor.at += 2;
  return apply(word, offset, [], "function");
}

function parseOperand(cursor: Cursor): Node {
  const token = next(cursor);
  const { kind, text, offset } = token;
  if (kind === "number" || kind === "text") return { kind: "literal", type: kind, text, offset };
  if (kind === "name") return parseColumn(cursor, token);
  if (kind === "word") return parseWord(cursor, token);
  if (text === "-" || text === "+") return apply(`sign ${text}`, offset, [parseAbove(cursor, SIGN_POWER)]);
  if (text !== "(") throw unexpected(token, "a value");
  const inner = parseAbove(cursor, 0);
  expect(cursor, ")");
  return inner;
}

function parseOperator(cursor: Cursor, left: Node): Node {
  const token = next(cursor);
  const { offset } = token;
  const name = keywordOf(token);
  if (name === "not") {
    if (["between", "in", "like"].includes(keywordOf(peek(cursor)))) {
      return apply("not", offset, [parseOperator(cursor, left)]);
    }
    throw unexpected(peek(cursor), '"between", "in" or "like" after "not"');
  }
  if (name === "is") {
    const negated = accept(cursor, "not");
    expect(cursor, "null");
    const isNull = apply("is null", offset, [left]);
    return negated ? apply("not", offset, [isNull]) : isNull;
  }
  if (name === "in") return apply(name, offset, [left, ...parseList(cursor)]);
  const operands = [left, parseAbove(cursor, POWERS.get(name)!)];
  if (name === "between") expect(cursor, "and");
  if (name === "between" || (name === "like" && accept(cursor, "escape"))) {
    operands.push(parseAbove(cursor, MATCH_POWER));
  }
  return apply(name === "!=" ? "<>" : name, offset, operands);
}

/** Parses for as long as the operators bind more tightly than `power`. */
function parseAbove(cursor: Cursor, power: number): Node {
  if (++cursor.nesting > DEEPEST) throw tooDeep(peek(cursor).offset);
  let node = parseOperand(cursor);
  while ((POWERS.get(keywordOf(peek(cursor))) ?? 0) > power) node = parseOperator(cursor, node);
  cursor.nesting--;
  return node;
}

export function parseExpression(text: string): Node {
  const cursor = { tokens: tokenize(text), at: 0, nesting: 0 };
  const node = parseAbove(cursor, 0);
  const rest = peek(cursor);
  if (rest.kind === "end") return node;
  const advice = rest.kind === "word" ? ' A name with spaces goes in "double quotes".' : "";
  throw unexpected(rest, "an operator or the end", advice);
}
