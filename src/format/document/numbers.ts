// A JSON number has one reading. It is spelt so that its column's rules, which allow for many, give that one.
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { DOUBLE_DIGITS } from "../../values/column-type.js";

const WITH_EXPONENT = /^(-?)(\d+)(?:\.(\d+))?e\+?(\d+)$/i;

/** `1e3` is 1000. Past the digits of a double, the zeros may stand for digits that its writer lost. */
function withZeros(text: string): string {
  const [, sign, whole = "", fraction = "", exponent] = WITH_EXPONENT.exec(text) ?? [];
  const zeros = Number(exponent) - fraction.length;
  if (!(zeros > 0) || whole.length + Number(exponent) > DOUBLE_DIGITS) return text;
  return sign + whole + fraction + "0".repeat(zeros);
}

export function numberSpeller({ type, scale = 0, decimalMark }: ColumnSpec): (text: string) => string {
  const withMark = (text: string): string => (decimalMark === "," ? text.replace(".", ",") : text);
  if (type !== "integer" && type !== "decimal") return withMark;
  const mayBeThousands = scale < 3 && decimalMark === undefined;
  return (text) => {
    if (text.includes("e") || text.includes("E")) text = withZeros(text);
    else if (mayBeThousands && text[text.length - 4] === ".") return `${text}0`;
    return withMark(text);
  };
}
