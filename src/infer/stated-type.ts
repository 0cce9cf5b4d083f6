// A column's line in the spec, where its file states its type.
import type { Holding } from "../format/parquet/columns.js";
import { DOUBLE_DIGITS } from "../values/column-type.js";
import { MAX_PRECISION } from "../values/number-range.js";
import { type Choice, INTEGER_DIGITS, textSettings } from "./choose-type.js";
import type { Profile } from "./profile.js";

const UNSIGNED_DIGITS = 20;
/** The lengths of a time and of a timestamp with six decimals. */
const TO_MICROSECONDS = { time: 15, timestamp: 26 };

function floatChoice({ blanks }: Profile): Choice {
  if (!blanks.has("NaN")) return { settings: { type: "float" } };
  const map = new Map(["NaN", "Infinity", "-Infinity"].map((word) => [word, null]));
  return { settings: { type: "float", map }, note: "what is not a finite number loads as NULL" };
}

function clockChoice(holds: Holding & { type: "time" | "timestamp" }, { longest }: Profile): Choice {
  const isFiner = longest > TO_MICROSECONDS[holds.type];
  const notes = [
    isFiner && "nanoseconds are cut to microseconds",
    holds.type === "timestamp" && holds.isInstant && "kept in UTC, unless you add a zone",
  ];
  const settings = { type: holds.type, extraDigits: isFiner ? "cut" : undefined };
  return { settings, note: notes.filter(Boolean).join("; ") };
}

export function statedType(holds: Holding, profile: Profile): Choice {
  switch (holds.type) {
    case "integer":
      return holds.isUnsigned && profile.longest > INTEGER_DIGITS
        ? { settings: { type: "decimal", scale: 0, precision: UNSIGNED_DIGITS } }
        : { settings: { type: "integer" } };
    case "decimal": {
      const { precision, scale } = holds;
      if (precision > MAX_PRECISION) return { settings: { type: "text" }, note: "too many digits for a number" };
      return { settings: { type: "decimal", scale, precision: precision > DOUBLE_DIGITS ? precision : undefined } };
    }
    case "float":
      return floatChoice(profile);
    case "time":
    case "timestamp":
      return clockChoice(holds, profile);
    case "date":
    case "boolean":
      return { settings: { type: holds.type } };
    default:
      return { settings: profile.longest === 0 ? { type: "text" } : textSettings(profile) };
  }
}
