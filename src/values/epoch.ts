// `format: epoch` and `epoch-ms`: a count of seconds, or of milliseconds, since 1970 began in UTC.
import { scaledText } from "./canonical.js";
import { clockMs } from "./dates.js";
import { firstInstantAt, zoneOffsets } from "./parsers/zone.js";

/** How many of a count's last digits are a fraction of a second. */
const SUBSECOND_DIGITS = new Map([
  ["epoch", 0],
  ["epoch-ms", 3],
]);
const DECIMALS = 12;
const COUNT = /^([-+]?\d{1,19})(?:[.,](\d{1,12}))?$/;

export const isEpoch = (format: string | undefined): boolean => SUBSECOND_DIGITS.has(format ?? "");

/** A count's whole seconds, in milliseconds, and the digits of the fraction of a second after them. */
export function readEpoch(format: string, text: string): { instant: number; fraction: string } | undefined {
  const [, whole, decimals = ""] = COUNT.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = DECIMALS + SUBSECOND_DIGITS.get(format)!;
  const second = 10n ** BigInt(digits);
  const count = BigInt(whole + decimals.padEnd(DECIMALS, "0"));
  // Before 1970 too, a fraction counts forward from its second.
  const fraction = ((count % second) + second) % second;
  return { instant: Number((count - fraction) / second) * 1000, fraction: String(fraction).padStart(digits, "0") };
}

/** Takes a date or timestamp on the clock of `zone`, or of UTC. */
export function epochWriter(format: string, zone: string | undefined): (timestamp: string) => string {
  const offsetAt = zone === undefined ? () => 0 : zoneOffsets(zone);
  return (timestamp) => {
    const [hour = 0, minute = 0, second = 0] = timestamp.slice(11, 19).split(":").map(Number);
    const instant = firstInstantAt(clockMs(timestamp, hour, minute, second), offsetAt);
    const nanoseconds = BigInt(instant) * 1_000_000n + BigInt(timestamp.slice(20, 29).padEnd(9, "0"));
    return scaledText(nanoseconds, 9 - SUBSECOND_DIGITS.get(format)!).replace(/\.?0+$/, "");
  };
}
