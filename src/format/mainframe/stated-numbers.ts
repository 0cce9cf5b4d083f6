// A count or total in a header or trailer, where it is stored as a mainframe's number.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { unpunched } from "../../values/parsers/stored.js";
import type { Storage } from "../../values/reading.js";
import { recordCutter } from "./fields.js";

/** `text` is the number's part of the line. Gives its digits and sign, or the hex of bytes that are no number. */
export function statedDigits(text: string, stored: Storage, { recordLength, encoding }: EntitySpec): string {
  // A trailer often spells in digits the total of a column that is packed.
  const isSpelt = stored === "zoned" || (stored === "packed" && /^ *[-+]?\d+$/.test(text));
  if (isSpelt || recordLength === undefined) return unpunched(text.trim()) ?? text.trim();
  if (stored === "binary" && text.length > 8) return text.trim();
  return recordCutter([{ type: "integer", stored, position: { start: 1, width: text.length } }], encoding)(text)[0]!;
}
