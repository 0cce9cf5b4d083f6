import { Refusal } from "../values/problem.js";
import { characterCount, quoted } from "../values/text.js";
import { expectKind } from "./convert.js";
import { ExpressionError } from "./expression-error.js";
import { binary, term, unary, type Builder, type Term } from "./term.js";

/** A match costs at most the text's length times the pattern's, and a pattern may come from a file. */
const LONGEST_PATTERN = 1000;
const ANY_RUN = -1;
const ANY_ONE = -2;

/** A pattern as code points, with its wildcards below zero. */
function readPattern(pattern: string, escape: string | null): number[] | Refusal {
  const refuse = (reason: string) => new Refusal("bad like pattern", `The pattern ${quoted(pattern)} ${reason}.`);
  if (characterCount(pattern) > LONGEST_PATTERN) return refuse(`has more than ${LONGEST_PATTERN} characters`);
  const steps: number[] = [];
  let escaped = false;
  for (const character of pattern) {
    const literal: boolean = escaped;
    escaped = !literal && character === escape;
    if (escaped) continue;
    if (literal || (character !== "%" && character !== "_")) steps.push(character.codePointAt(0)!);
    else steps.push(character === "%" ? ANY_RUN : ANY_ONE);
  }
  return escaped ? refuse("ends in its escape character") : steps;
}

/** On a mismatch only the latest `%` takes one more character: an earlier one could gain nothing by it. */
function matches(text: string, steps: number[]): boolean {
  let step = 0;
  let afterRun = -1;
  let runEnd = 0;
  for (let at = 0; at < text.length;) {
    const point = text.codePointAt(at)!;
    const wanted = steps[step];
    if (wanted === ANY_RUN) {
      afterRun = ++step;
      if (afterRun === steps.length) return true;
      runEnd = at;
    } else if (wanted === point || wanted === ANY_ONE) {
      step++;
      at += point > 0xffff ? 2 : 1;
    } else if (afterRun >= 0) {
      step = afterRun;
      at = runEnd += text.codePointAt(runEnd)! > 0xffff ? 2 : 1;
    } else {
      return false;
    }
  }
  while (steps[step] === ANY_RUN) step++;
  return step === steps.length;
}

function escapeCharacter(escape: Term): string {
  const character = escape.constant ? expectKind(escape, "text")(0) : null;
  if (character !== null && characterCount(character) === 1) return character;
  throw new ExpressionError("Expected one character in quotes here, as in escape '!'.", escape.offset);
}

export const like: Builder = ([subject, pattern, escape], offset) => {
  const text = expectKind(subject!, "text");
  const character = escape ? escapeCharacter(escape) : null;
  const stepsOf = unary(expectKind(pattern!, "text"), (written) => {
    const steps = readPattern(written, character);
    if (!(steps instanceof Refusal)) return steps;
    throw pattern!.constant ? new ExpressionError(steps.message, pattern!.offset) : steps;
  });
  const fixed = pattern!.constant ? stepsOf(0) : null;
  return term("boolean", offset, binary(text, fixed ? () => fixed : stepsOf, matches));
};
