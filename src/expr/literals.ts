import { MAX_PRECISION } from "../values/number-range.js";
import { valueParser } from "../values/parse.js";
import { Refusal } from "../values/problem.js";
import { quoted } from "../values/text.js";
import { ExpressionError } from "./expression-error.js";
import type { Node } from "./syntax.js";
import { constant, type MomentKind, type Term } from "./term.js";

const MOMENTS = {
  date: { parse: valueParser({ type: "date" }), example: "2009-07-01" },
  time: { parse: valueParser({ type: "time" }), example: "13:45:00" },
  timestamp: { parse: valueParser({ type: "timestamp" }), example: "2009-07-01 13:45:00" },
};

function momentLiteral(kind: MomentKind, text: string, offset: number): Term {
  const value = MOMENTS[kind].parse(text);
  if (!(value instanceof Refusal)) return constant(kind, offset, value as string);
  throw new ExpressionError(`${quoted(text)} is not a ${kind}. Write one like '${MOMENTS[kind].example}'.`, offset);
}

function numberLiteral(text: string, offset: number): Term {
  const [whole = "", fraction = ""] = text.split(".");
  if (whole.length > MAX_PRECISION || fraction.length > MAX_PRECISION) {
    throw new ExpressionError(`A number may have ${MAX_PRECISION} digits at most on each side of its point.`, offset);
  }
  return constant("number", offset, BigInt(whole + fraction), fraction.length);
}

export function literalTerm({ type, text, offset }: Node & { kind: "literal" }): Term {
  switch (type) {
    case "number":
      return numberLiteral(text, offset);
    case "text":
      return { ...constant(type, offset, text), readAs: (kind) => momentLiteral(kind, text, offset) };
    case "boolean":
      return constant(type, offset, text === "true");
    case "null":
      return constant(type, offset, null);
    default:
      return momentLiteral(type, text, offset);
  }
}
