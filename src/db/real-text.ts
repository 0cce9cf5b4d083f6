import { doubleText } from "../values/canonical.js";

/** A single-precision number's shortest digits. Drivers widen it to a double, which shows digits that it never had. */
export function realText(value: number): string {
  let digits = 1;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return doubleText(Number(value.toPrecision(digits)));
}
