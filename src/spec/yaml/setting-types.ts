// Kinds of value that specs, jobs and settings share.
import * as z from "zod";
import { parseIsoDate } from "../../values/dates.js";

/** Text that passes a test. `expected` ends the sentence "It must be …". */
export function textThat(test: (text: string) => boolean, expected: string) {
  return z.string().refine((text) => test(text), { params: { expected } });
}

/** Text in which `~`, `|` and `NULL` are just that, though YAML has other uses for them. */
export const characters = z.string();

export const filledText = z.string().min(1);

export const DATE_EXAMPLE = "a date such as 2027-01-31";

export function isIsoDate(text: string): boolean {
  return parseIsoDate(text) === text;
}

export const isoDate = textThat(isIsoDate, DATE_EXAMPLE);

function isTimeOfDay(text: string): boolean {
  return /^([01]?\d|2[0-3]):[0-5]\d$/.test(text);
}

/** As `HH:mm`. */
export const timeOfDay = textThat(isTimeOfDay, 'a time such as "06:30"').transform((text) => text.padStart(5, "0"));

/** In milliseconds. */
export const duration = quantity(
  { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 },
  "a length of time such as 500ms, 2s, 5m, 6h or 2d",
);

/** In bytes. */
export const size = quantity(
  { "": 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 },
  "a size such as 512KiB, 1MiB or 100GiB",
);

function quantity(units: Record<string, number>, expected: string) {
  const amountOf = (text: string): number => {
    const [, amount, unit = ""] = /^(\d{1,15}(?:\.\d+)?) ?([a-z]*)$/i.exec(text) ?? [];
    return text === "0" ? 0 : Math.round(Number(amount) * (units[unit.toLowerCase()] ?? NaN));
  };
  return textThat((text) => !Number.isNaN(amountOf(text)), expected).transform(amountOf);
}

/** An address with one of these schemes. Errors never show it, since it may hold a password. */
export function urlOf(...schemes: string[]) {
  const starts = schemes.map((scheme) => (scheme === "sqlite" ? "sqlite:" : `${scheme}://`));
  return textThat(
    (text) => starts.some((start) => text.startsWith(start)) && URL.canParse(text),
    `an address that starts with ${starts.join(" or ")}, with any of / ? # @ % in a password percent-encoded`,
  );
}
