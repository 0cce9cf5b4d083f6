// What to tell an admin about a number that could not be read.
import { scaledText } from "../canonical.js";
import type { ColumnType } from "../column-type.js";
import { MAX_PRECISION } from "../number-range.js";
import { MAYBE_IMPLIED, Refusal } from "../problem.js";
import type { SpeltColumn } from "../reading.js";
import { quoted } from "../text.js";
import { notAValue } from "./not-a-value.js";
import { unpunched } from "./stored.js";

export function lostDigits(text: string): Refusal {
  return new Refusal(
    "scientific notation",
    () =>
      `${quoted(text)} is in scientific notation, which is what a spreadsheet leaves of a long number: digits may be ` +
      "lost. Get the file again with the number written in full, without saving it from a spreadsheet.",
  );
}

/** Padded, long, or with a brace. `12K` and `A1234` would pass for zoned numbers too, and load as wrong ones. */
const LOOKS_ZONED = /^(?:0\d+\D|\d{6,}\D|\d+[{}]|[{}]\d+)$/;

function zonedAdvice(text: string, { type, scale = 0, stored, impliedDecimals }: SpeltColumn): string | null {
  const digits = type !== "float" && !stored && LOOKS_ZONED.test(text) ? unpunched(text) : null;
  if (digits === null || !/^-?\d+$/.test(digits)) return null;
  const value = scaledText(BigInt(digits), impliedDecimals === false ? 0 : scale);
  return `A mainframe writes a number so, with its sign in a digit. If this is ${value}, add \`stored: zoned\` to the column.`;
}

export function notANumber(text: string, column: SpeltColumn): Refusal {
  const { scale = 0 } = column;
  return notAValue(text, "a number", () => {
    const zoned = zonedAdvice(text, column);
    if (zoned) return zoned;
    const signs = /\d/.test(text) && !/\p{L}/u.test(text) && text.match(/[\p{Sc}%]/u);
    return signs
      ? `To drop the sign, add \`strip: "${signs[0]}"\` to the column.`
      : scale === 0
        ? "Write a whole number in digits, such as 1234."
        : "Write digits with one decimal mark at most, and any thousands in groups of three, such as 1234.50.";
  });
}

export function ambiguous(text: string, body: string): Refusal {
  const [mark, other] = body.includes(".") ? [".", ","] : [",", "."];
  return new Refusal(
    "ambiguous number",
    () =>
      `${quoted(text)} could have thousands or decimals. Add \`decimalMark: "${other}"\` to the spec if it is the ` +
      `whole number ${body.replace(mark, "")}, or \`decimalMark: "${mark}"\` if "${mark}" starts the decimals.`,
  );
}

/** `pointOnly` is why no comma is taken unasked: the column is a float, or has at least that scale. */
export function wrongMark(text: string, stated: string | undefined, pointOnly: number | "float"): Refusal {
  const where = pointOnly === "float" ? "in a float" : `with a scale of ${pointOnly} or more`;
  const rule = stated
    ? `the spec says \`decimalMark: "${stated}"\``
    : `${where} only the point is taken as the decimal mark`;
  const other = stated === "," ? "." : ",";
  return new Refusal(
    "wrong decimal mark",
    () => `${quoted(text)} cannot be read: ${rule}. If the sender writes numbers so, set \`decimalMark: "${other}"\`.`,
  );
}

export function maybeImplied(text: string, units: bigint, scale: number): Refusal {
  return new Refusal(
    MAYBE_IMPLIED,
    () =>
      `${quoted(text)} has leading zeros and no decimal mark, so its decimals may be implied. Add ` +
      `\`impliedDecimals: true\` to the column if it is ${scaledText(units, scale)}, ` +
      `or \`impliedDecimals: false\` if it is ${units}.`,
  );
}

export function tooManyDecimals(text: string, column: ColumnType, decimals: number): Refusal {
  if (column.type === "integer") {
    return new Refusal(
      "not a whole number",
      () =>
        `${quoted(text)} is not a whole number. Correct it, or make the column \`type: decimal, scale: ${decimals}\`.`,
    );
  }
  return new Refusal("too many decimals", () => {
    // More decimals than the column has digits are a formula's noise, as a rule, and no scale is the cure.
    const keep = decimals < column.precision! ? `set \`scale: ${decimals}\` to keep them, ` : "";
    return (
      `${quoted(text)} has more decimals than the column's ${column.scale}. Correct it, ${keep}` +
      "or add `extraDigits: round` or `extraDigits: cut` to the column to drop them."
    );
  });
}

export function tooLarge(text: string, column: ColumnType, needed: number): Refusal {
  const isInteger = column.type === "integer";
  const holds = isInteger ? "a 64-bit integer" : `\`precision: ${column.precision}\` with \`scale: ${column.scale}\``;
  const wider = `${isInteger ? "type: decimal, scale: 0, " : ""}precision: ${needed}`;
  return new Refusal(
    "too many digits",
    () =>
      `${quoted(text)} is too large for ${holds}. Correct it, or set \`${needed > MAX_PRECISION ? "type: text" : wider}\`.`,
  );
}
