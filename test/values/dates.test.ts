import { expect, test } from "vitest";
import { datePatternSource, formatDate } from "../../src/values/date-format.js";
import { isRelativeDate, shiftDate } from "../../src/values/dates.js";

test.each([
  ["2024-02-29", "-75y", "1949-02-28"],
  ["2023-11-30", "+3m", "2024-02-29"],
  ["2023-12-25", "2w", "2024-01-08"],
  ["2023-12-25", "0d", "2023-12-25"],
  ["0050-01-01", "-75y", "0001-01-01"],
  ["9999-12-31", "1d", "9999-12-31"],
])("%s %s is %s", (date, shift, expected) => expect(shiftDate(date, shift)).toBe(expected));

test("a relative date is a number and a unit", () => {
  expect(["-75y", "75", "y", "2009-07-01"].map(isRelativeDate)).toEqual([true, false, false, false]);
});

test.each([
  ["dd.MM.yyyy", "01.07.2009"],
  ["'(day)' d MMM ''yy", "(day) 1 Jul '09"],
  ["yyyyMM", "200907"],
])("%s is written and found", (format, text) => {
  expect(formatDate("2009-07-01", format)).toBe(text);
  expect([...new RegExp(datePatternSource(format), "u").exec(`x${text}x`)!]).toEqual([text]);
});
