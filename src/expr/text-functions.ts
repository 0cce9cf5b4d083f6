import { Refusal } from "../values/problem.js";
import { characterCount, skipCharacters } from "../values/text.js";
import { expectKind, spelt, wholeNumber } from "./convert.js";
import { ExpressionError } from "./expression-error.js";
import { binary, term, unary, type Builder, type Evaluate } from "./term.js";

/** Nested calls of `replace` grow a text by powers. */
const LONGEST_TEXT = 4_000_000;
const TOO_LONG = new Refusal("too long", `The expression builds a text of more than ${LONGEST_TEXT} characters.`);
const NEGATIVE_LENGTH = new Refusal("negative length", "substr() was given a length below zero.");

function onText(kind: "text" | "number", operate: (text: string) => string | bigint): Builder {
  return ([operand], offset) => term(kind, offset, unary(expectKind(operand!, "text"), operate));
}

function ternary<A, B, C>(
  first: Evaluate<A>,
  second: Evaluate<B>,
  third: Evaluate<C>,
  operate: (a: A, b: B, c: C) => string,
): Evaluate<string> {
  return (row) => {
    const a = first(row);
    const b = a === null ? null : second(row);
    const c = b === null ? null : third(row);
    return c === null ? null : operate(a!, b!, c);
  };
}

export const length = onText("number", (text) => BigInt(characterCount(text)));
export const lower = onText("text", (text) => text.toLowerCase());
export const upper = onText("text", (text) => text.toUpperCase());

export const trim = onText("text", (text) => {
  let start = 0;
  let end = text.length;
  while (text[start] === " ") start++;
  while (end > start && text[end - 1] === " ") end--;
  return text.slice(start, end);
});

export const concatenate: Builder = ([left, right], offset) => {
  const evaluate = binary(spelt(left!), spelt(right!), (a, b) => {
    if (a.length + b.length > LONGEST_TEXT) throw TOO_LONG;
    return a + b;
  });
  return term("text", offset, evaluate);
};

function cut(text: string, start: number, count: number): string {
  if (count < 0) throw NEGATIVE_LENGTH;
  const from = skipCharacters(text, 0, start - 1);
  // As in standard SQL, positions before the first count towards the length.
  return text.slice(from, skipCharacters(text, from, count + Math.min(start - 1, 0)));
}

export const substr: Builder = ([text, start, count], offset) => {
  const startOf = wholeNumber(start!);
  if (start!.constant && (startOf(0) ?? 0) < 0) {
    const message = "substr() counts from the left, from 1. For the last 4 characters, write substr(X, length(X) - 3).";
    throw new ExpressionError(message, start!.offset);
  }
  const countOf = count ? wholeNumber(count) : () => Infinity;
  return term("text", offset, ternary(expectKind(text!, "text"), startOf, countOf, cut));
};

function replaceAll(text: string, old: string, replacement: string): string {
  if (old === "" || !text.includes(old)) return text;
  const parts = text.split(old);
  if (text.length + (parts.length - 1) * (replacement.length - old.length) > LONGEST_TEXT) throw TOO_LONG;
  return parts.join(replacement);
}

export const replace: Builder = (operands, offset) => {
  const [text, old, replacement] = operands.map((operand) => expectKind(operand, "text"));
  return term("text", offset, ternary(text!, old!, replacement!, replaceAll));
};
