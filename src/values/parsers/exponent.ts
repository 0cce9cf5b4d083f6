const SCIENTIFIC = /^([-+−]?)(?=[.,]?\d)(\d*)(?:([.,])(\d*))?e([-+−]?\d+)$/i;
/** Far past any scale. It bounds the zeros that are written out. */
const MOST_LEADING_ZEROS = 100;

export interface Scientific {
  negative: boolean;
  /** Empty if it has none. */
  mark: string;
  /** Null where zeros would have to be made up, as in `1.23E+11`. */
  digits: { whole: string; fraction: string } | null;
}

/** Moves the mark of a number such as `1.5e-05`. Undefined for text that is not one. */
export function readScientific(text: string): Scientific | undefined {
  const [, sign, whole = "", mark = "", fraction = "", exponent] = SCIENTIFIC.exec(text) ?? [];
  if (exponent === undefined) return undefined;
  const all = whole + fraction;
  const markAt = whole.length + Number(exponent.replace("−", "-"));
  const written = { negative: sign === "-" || sign === "−", mark };
  if (!/[1-9]/.test(all)) return { ...written, digits: { whole: "0", fraction: "" } };
  if (markAt > all.length) return { ...written, digits: null };
  if (markAt > 0) return { ...written, digits: { whole: all.slice(0, markAt), fraction: all.slice(markAt) } };
  return { ...written, digits: { whole: "0", fraction: "0".repeat(Math.min(-markAt, MOST_LEADING_ZEROS)) + all } };
}
