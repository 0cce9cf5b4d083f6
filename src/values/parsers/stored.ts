// A mainframe's numbers as text: a zoned one with its sign in a digit, and the hex that stands for bytes that are none.
import { Refusal } from "../problem.js";
import type { SpeltColumn } from "../reading.js";
import { notAValue } from "./not-a-value.js";

function punched(characters: string, negative: boolean, digitAt = (at: number) => at) {
  return [...characters].map((character, at) => [character, { digit: digitAt(at), negative }] as const);
}

/** The characters that stand for a digit and a sign together. */
export const OVERPUNCHED = new Map([
  ...punched("{ABCDEFGHI", false),
  ...punched("}JKLMNOPQR", true),
  // COBOL on an ASCII machine.
  ...punched("pqrstuvwxy", true),
  // What national code pages have in the places of the two braces.
  ...punched("äæàéþç", false, () => 0),
  ...punched("üåè´ğ", true, () => 0),
]);

const MARKED_NUMBER = /^[-+]? *[\d.,]+[-+]?$/;
const HEX = /^X'((?:[\dA-F]{2})+)'$/;

export const hexText = (bytes: Buffer): string => `X'${bytes.toString("hex").toUpperCase()}'`;

/** The number with a plain sign, or null if the text is no number. The sign is on the last digit, or on the first. */
export function unpunched(text: string): string | null {
  if (MARKED_NUMBER.test(text)) return text;
  const isLeading = !OVERPUNCHED.has(text.slice(-1));
  const sign = OVERPUNCHED.get(isLeading ? text.slice(0, 1) : text.slice(-1));
  const digits = isLeading ? text.slice(1) : text.slice(0, -1);
  if (!sign || /\D/.test(digits)) return null;
  return (sign.negative ? "-" : "") + (isLeading ? sign.digit + digits : digits + sign.digit);
}

function badBytes(text: string, hex: string, stored: string): Refusal {
  return new Refusal(`not a ${stored} number`, () => {
    const place = hex.slice(0, -1).search(/\D/);
    const finding =
      stored !== "packed"
        ? "each byte must be a digit, and only the first or last may carry a sign"
        : place >= 0
          ? `half-byte ${place + 1} is ${hex[place]}, and must be a digit`
          : `its last half-byte is ${hex.at(-1)}, and must be a sign: C, D or F`;
    return (
      `${text} is not a ${stored} number: ${finding}. If every record has this, check the column's position and width, ` +
      `and that the file was sent in binary mode. If these bytes mean no value, add "${text}" to the spec's \`nulls\`.`
    );
  });
}

/** Plain numbers are read too, since an export has those. */
export function storedParser<Value>({ type, stored }: SpeltColumn, parse: (text: string) => Value | Refusal) {
  const isNumber = type === "integer" || type === "decimal";
  return (padded: string): Value | Refusal => {
    const text = padded.trim();
    const hex = text[0] === "X" ? HEX.exec(text)?.[1] : undefined;
    if (hex !== undefined) return badBytes(text, hex, stored!);
    const plain = stored === "zoned" ? unpunched(text) : text;
    if (plain !== null || !isNumber) return parse(plain ?? text);
    return notAValue(text, "a zoned number", () => "It must be digits, of which the last may carry the sign: 00103E.");
  };
}
