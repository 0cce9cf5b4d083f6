import { expect, test } from "vitest";
import { calendarLine } from "../../src/infer/calendar.js";

const lineFor = (dates: string) => calendarLine(dates.split(" ").map((date) => `20${date}`));

test.each<[string, unknown, string?]>([
  ["27-01-04 27-01-05 27-01-06", "daily", "or workdays"],
  ["27-01-08 27-01-15 27-01-22", ["fri"]],
  ["27-01-07 27-01-11 27-01-14 27-01-18", ["mon", "thu"]],
  ["27-01-15 27-02-01 27-02-15 27-03-01", [1, 15]],
  ["27-01-31 27-02-15 27-02-28 27-03-15", [15, 31]],
  ["27-01-30 27-02-28 27-03-30", [30]],
  ["27-02-01 27-03-01 27-04-01", "first-workday", "or [1]"],
  ["27-04-01 27-05-01 27-06-01", [1]],
  ["27-01-29 27-02-26 27-03-31", "last-workday"],
  ["27-03-31 27-04-30 27-05-31", "month-end", "or last-workday"],
  ["26-12-31 27-03-31", "quarter-end"],
  ["25-12-31 26-12-31", "year-end"],
])("%s is %j", (dates, value, note) => expect(lineFor(dates)).toEqual({ name: "calendar", value, note }));

test.each([
  ["27-01-08 27-01-15", 'unless you add due: "+8d"'],
  ["27-01-04 27-01-13 27-02-02", 'unless you add due: "+21d"'],
  ["27-01-08 27-01-15 27-01-29 27-02-05", "[fri] fits but for 2027-01-22"],
  ["26-11-02 26-12-01 27-01-04 27-02-01", "first-workday fits but for 2027-01-01"],
  ["26-12-23 26-12-24 26-12-28 26-12-29", "workdays fits but for 2026-12-25"],
])("%s proves no calendar: %s", (dates, note) => {
  expect(lineFor(dates)).toMatchObject({ value: "any", note: expect.stringContaining(note) });
});
