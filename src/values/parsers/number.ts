import { DOUBLE_DIGITS, POWERS_OF_TEN, type ColumnType } from "../column-type.js";
import { MAX_PRECISION, numberRange } from "../number-range.js";
import { Refusal } from "../problem.js";
import { quoted } from "../text.js";
import { notAValue } from "./not-a-value.js";

type Mark = "." | ",";

interface Digits {
  whole: string;
  fraction: string;
}

const MINUS = 45;
/** From this scale on, three decimals are everyday values, so a point cannot be doubted. */
const POINT_ONLY_SCALE = 3;
/** Far past any padded or grouped number; it bounds the work done on junk. */
const LONGEST_NUMBER = 1000;

const SIGNED = /^([-+−(]?)\s?([\d.,](?:[\d.,'’\s]*[\d.,])?)\s?([-+−)]?)$/;
const NEGATIVE_BY_SIGNS: Record<string, boolean> = { "": false, "+": false, "-": true, "−": true, "()": true };
/** Threes under one separator, or lakhs and crores (`12,34,567`). */
const GROUPED = /^(?:[1-9]\d{0,2}([.,'’ \u00a0\u2009\u202f])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})$/;
const THOUSANDS_OR_DECIMALS = /^(?!0+[.,])\d{1,3}[.,]\d{3}$/;

function splitAtMark(body: string, mark: Mark): Digits | undefined {
  const at = body.indexOf(mark);
  const whole = at < 0 ? body : body.slice(0, at);
  const fraction = at < 0 ? "" : body.slice(at + 1);
  if (body === mark || /\D/.test(fraction)) return undefined;
  if (!/\D/.test(whole)) return { whole, fraction };
  return GROUPED.test(whole) ? { whole: whole.replace(/\D/g, ""), fraction } : undefined;
}

function notANumber(text: string, scale: number): Refusal {
  if (/^[-+−]?\d+(?:[.,]\d*)?e[-+]?\d+$/i.test(text)) {
    return new Refusal(
      "scientific notation",
      () =>
        `${quoted(text)} is in scientific notation, which is what a spreadsheet leaves of a long number: digits may be ` +
        "lost. Get the file again with the number written in full, without saving it from a spreadsheet.",
    );
  }
  return notAValue(text, "a number", () => {
    const signs = /\d/.test(text) && !/\p{L}/u.test(text) && text.match(/[\p{Sc}%]/u);
    return signs
      ? `To drop the sign, add \`strip: "${signs[0]}"\` to the column.`
      : scale === 0
        ? "Write a whole number in digits, such as 1234."
        : "Write digits with one decimal mark at most, and any thousands in groups of three, such as 1234.50.";
  });
}

function ambiguous(text: string, body: string): Refusal {
  const [mark, other] = body.includes(".") ? [".", ","] : [",", "."];
  return new Refusal(
    "ambiguous number",
    () =>
      `${quoted(text)} could have thousands or decimals. Add \`decimalMark: "${other}"\` to the spec if it is the ` +
      `whole number ${body.replace(mark, "")}, or \`decimalMark: "${mark}"\` if "${mark}" starts the decimals.`,
  );
}

function readDigits(text: string, body: string, scale: number, stated: Mark | undefined): Digits | Refusal {
  if (!stated && THOUSANDS_OR_DECIMALS.test(body) && (scale < POINT_ONLY_SCALE || body.includes(","))) {
    return ambiguous(text, body);
  }
  const digits = splitAtMark(body, stated ?? ".");
  if (digits) return digits;
  const other = stated === "," ? "." : ",";
  const otherwise = splitAtMark(body, other);
  if (!otherwise) return notANumber(text, scale);
  if (!stated && scale < POINT_ONLY_SCALE) return otherwise;
  const rule = stated
    ? `the spec says \`decimalMark: "${stated}"\``
    : `with a scale of ${POINT_ONLY_SCALE} or more only the point is taken as the decimal mark`;
  return new Refusal(
    "wrong decimal mark",
    () => `${quoted(text)} cannot be read: ${rule}. If the sender writes numbers so, set \`decimalMark: "${other}"\`.`,
  );
}

function tooManyDecimals(text: string, column: ColumnType, decimals: number): Refusal {
  if (column.type === "integer") {
    return new Refusal(
      "not a whole number",
      () =>
        `${quoted(text)} is not a whole number. Correct it, or make the column \`type: decimal, scale: ${decimals}\`.`,
    );
  }
  return new Refusal(
    "too many decimals",
    () =>
      `${quoted(text)} has more decimals than the column's ${column.scale}, and nothing is rounded. ` +
      `Correct it, or set \`scale: ${decimals}\`.`,
  );
}

function tooLarge(text: string, column: ColumnType, needed: number): Refusal {
  const isInteger = column.type === "integer";
  const holds = isInteger ? "a 64-bit integer" : `\`precision: ${column.precision}\` with \`scale: ${column.scale}\``;
  const wider = `${isInteger ? "type: decimal, scale: 0, " : ""}precision: ${needed}`;
  return new Refusal(
    "too many digits",
    () =>
      `${quoted(text)} is too large for ${holds}. Correct it, or set \`${needed > MAX_PRECISION ? "type: text" : wider}\`.`,
  );
}

function anySpellingParser(column: ColumnType, mark: Mark | undefined): (text: string) => bigint | Refusal {
  const scale = column.scale ?? 0;
  const { least, greatest } = numberRange(column);
  return (padded) => {
    const text = padded.trim();
    if (text.length > LONGEST_NUMBER) return notAValue(text, "a number", () => "It is far too long for one.");
    const [, before, body, after] = SIGNED.exec(text) ?? [];
    const negative = NEGATIVE_BY_SIGNS[`${before}${after}`];
    if (body === undefined || negative === undefined) return notANumber(text, scale);
    const digits = readDigits(text, body, scale, mark);
    if (digits instanceof Refusal) return digits;
    const fraction = digits.fraction.replace(/0+$/, "");
    if (fraction.length > scale) return tooManyDecimals(text, column, fraction.length);
    const size = BigInt(digits.whole + fraction.padEnd(scale, "0"));
    const units = negative ? -size : size;
    return units < least || units > greatest ? tooLarge(text, column, String(size).length) : units;
  };
}

export function numberParser(column: ColumnType, mark: Mark | undefined): (text: string) => bigint | Refusal {
  const scale = column.scale ?? 0;
  const markCode = (mark ?? ".").charCodeAt(0);
  const wholeDigits = Math.min(column.precision ?? DOUBLE_DIGITS, DOUBLE_DIGITS) - scale;
  const parseAnySpelling = anySpellingParser(column, mark);
  // Nearly every value is plain digits that a double holds exactly: those take one scan and no strings.
  return (text) => {
    const start = text.charCodeAt(0) === MINUS ? 1 : 0;
    let units = 0;
    let markAt = -1;
    for (let at = start; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code >= 48 && code <= 57) units = units * 10 + (code - 48);
      else if (code === markCode && markAt < 0) markAt = at;
      else return parseAnySpelling(text);
    }
    const whole = (markAt < 0 ? text.length : markAt) - start;
    const decimals = markAt < 0 ? 0 : text.length - markAt - 1;
    if (whole === 0 || whole > wholeDigits || decimals > scale) return parseAnySpelling(text);
    units *= POWERS_OF_TEN[scale - decimals]!;
    return BigInt(start === 1 ? -units : units);
  };
}
