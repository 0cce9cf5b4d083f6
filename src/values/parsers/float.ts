// Reads a measurement as the double nearest to it.
import { Refusal } from "../problem.js";
import type { SpeltColumn } from "../reading.js";
import { quoted } from "../text.js";
import { notAValue } from "./not-a-value.js";
import { wrongMark } from "./number-advice.js";
import { LONGEST_NUMBER, POINT_ONLY_SCALE, readNumber } from "./number.js";

const PLAIN = /^[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?$/i;
const INFINITE = /^[-+]?(?:inf|infinity|∞)$/i;

function notFinite(text: string): Refusal {
  return new Refusal(
    "not a finite number",
    () =>
      `${quoted(text)} is not a finite number, and not every target can store it. Correct it or, ` +
      `if it means "no value", add \`nulls: ['${text}']\` to the spec.`,
  );
}

function outOfRange(text: string): Refusal {
  return new Refusal(
    "out of range",
    () => `${quoted(text)} is outside a float's range, about 5e-324 to 1.8e308. Correct it, or set \`type: text\`.`,
  );
}

export function floatParser({ decimalMark }: SpeltColumn): (text: string) => number | Refusal {
  const otherMark = decimalMark === "," ? "." : ",";

  /** As JavaScript reads a number. */
  function plainText(text: string): string | Refusal {
    if (PLAIN.test(text)) {
      if (!text.includes(otherMark)) return decimalMark === "," ? text.replace(",", ".") : text;
      if (/e/i.test(text)) return wrongMark(text, decimalMark, "float");
    }
    if (INFINITE.test(text)) return notFinite(text);
    const number = readNumber(text, { type: "float", scale: POINT_ONLY_SCALE, decimalMark });
    return number instanceof Refusal ? number : `${number.negative ? "-" : ""}0${number.whole}.${number.fraction}`;
  }

  return (padded) => {
    const text = padded.trim().replaceAll("−", "-");
    if (text.length > LONGEST_NUMBER) return notAValue(text, "a number", () => "It is far too long for one.");
    const plain = plainText(text);
    if (plain instanceof Refusal) return plain;
    const number = Number(plain);
    if (!Number.isFinite(number) || (number === 0 && /^[^e]*[1-9]/i.test(plain))) return outOfRange(text);
    // Not every target keeps the sign of a zero.
    return number === 0 ? 0 : number;
  };
}
