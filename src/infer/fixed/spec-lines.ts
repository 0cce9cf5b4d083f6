// What an inferred spec says of fixed-width records.
import type { Choice } from "../choose-type.js";
import type { SampleOptions } from "../sample.js";
import type { Profile } from "../profile.js";
import type { Line } from "../yaml-text.js";
import type { FixedLayout, Place } from "./places.js";

export const PLACES_NOTE = "the widths are guessed from where values line up; check them against the sender's layout";

export function encodingLine({ encoding, isEncodingGuessed }: SampleOptions): Line {
  const note = "the file is EBCDIC; ask which code page, since they differ in accented letters and a few signs";
  return { name: "encoding", value: encoding, note: isEncodingGuessed ? note : undefined };
}

export function fixedLines({ hasNames }: FixedLayout, options: SampleOptions): Line[] {
  const { recordLength } = options;
  return [
    encodingLine(options),
    { name: "recordLength", value: recordLength, note: "there are no line ends; ask the sender whether this is right" },
    {
      name: "header",
      value: hasNames || recordLength ? undefined : false,
      note: "the first row is data; name the columns below",
    },
  ];
}

export function withPlace({ settings, note }: Choice, { example = "" }: Profile, { width, stored }: Place): Choice {
  if (settings.type === "date" || (!stored && !(settings.type === "text" && /^0\d{4,}$/.test(example))))
    return { settings: { ...settings, length: undefined, stored, width }, note };
  if (!stored) {
    const amount = "if it is an amount, make it a decimal with a scale and impliedDecimals: true";
    return { settings: { type: "text", width }, note: amount };
  }
  const isWide = stored === "packed" ? width > 9 : width > 18;
  return {
    settings: isWide ? { type: "decimal", precision: 38, scale: 0, stored, width } : { type: "integer", stored, width },
    note: "if it has decimals, make it a decimal with their number as its scale",
  };
}

/** What follows a byte that is no character is a number of unknown form. */
export const upToBytes = (pattern: string): string => pattern.replace(/\*?[\u2800-\u28ff].*/s, "*");
