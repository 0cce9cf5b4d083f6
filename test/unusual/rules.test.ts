// The rules themselves, on made-up days, with no database.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { unusualColumns } from "../../src/judge/unusual/columns.js";
import { usualRows } from "../../src/judge/unusual/row-counts.js";
import { measure, type Row } from "../../src/judge/unusual/sample.js";
import type { EntitySpec } from "../../src/spec/entity-spec.js";
import { addDays, isMonthEnd, weekdayOf } from "../../src/values/dates.js";
import { propertyRuns } from "../support/property.js";

const TYPES = { ID: "integer", NAME: "text", CODE: "text", ITEMS: "integer", AMOUNT: "integer", SOLD: "date" };
type Sale = Record<keyof typeof TYPES, string | number | null>;
const spec = {
  key: ["id"],
  columns: Object.entries(TYPES).map(([name, type]) => ({ name, sqlName: name.toLowerCase(), type })),
} as EntitySpec;

const sale = (date: string, at: number): Sale => ({
  ID: at,
  NAME: at % 2 ? "Müller and Sons" : "Smith and Daughters",
  CODE: String((at * 97) % 20_000).padStart(5, "0"),
  ITEMS: 1 + (at % 4),
  AMOUNT: 900 + ((at * 37) % 500),
  SOLD: date,
});
const rowOf = (values: Sale): Row => Object.values(values).map((value) => (value === null ? null : String(value)));

type Day = (row: Sale, daysAgo: number) => Partial<Sale>;

/** The findings for the last of 21 days of 300 rows. With `isUpdate`, each day's rows replace those of the day before. */
function findingsOn(date: string, day: Day, isUpdate = false) {
  const rowOn = (daysAgo: number, at: number) => {
    const row = sale(addDays(date, -daysAgo), at);
    return rowOf({ ...row, ...day(row, daysAgo) });
  };
  const [today, ...past] = Array.from({ length: 21 }, (_, daysAgo) => {
    const rows = Array.from({ length: 300 }, (_, at) => ({
      now: rowOn(daysAgo, at),
      was: isUpdate ? rowOn(daysAgo + 1, at) : null,
    }));
    const counts = {
      received: 300,
      inserted: isUpdate ? 0 : 300,
      updated: isUpdate ? 300 : 0,
      unchanged: 0,
      duplicates: 0,
      rejected: 0,
      deleted: 0,
    };
    return measure({ spec, date: addDays(date, -daysAgo), counts, rows });
  });
  const found = unusualColumns(today!, {
    profiles: past.map(({ profile }) => profile),
    date: addDays(date, -1),
    stored: null,
  });
  return found.map(({ column, cause, isDamage }) => `${column} ${cause}${isDamage ? "!" : ""}`);
}

const today =
  (spoil: (row: Sale) => Partial<Sale>): Day =>
  (row, daysAgo) =>
    daysAgo === 0 ? spoil(row) : {};

describe("rows that have no old values", () => {
  test.each<[string[], (row: Sale) => Partial<Sale>]>([
    [[], () => ({})],
    [["NAME emptied!"], () => ({ NAME: null })],
    [
      ["ITEMS swapped with another column!", "AMOUNT swapped with another column!"],
      (row) => ({ ITEMS: row.AMOUNT, AMOUNT: row.ITEMS }),
    ],
    [
      ["NAME swapped with another column!", "CODE swapped with another column!"],
      (row) => ({ NAME: row.CODE, CODE: row.NAME }),
    ],
    [["AMOUNT scaled!"], (row) => ({ AMOUNT: 100 * Number(row.AMOUNT) })],
    [["AMOUNT scaled"], (row) => ({ AMOUNT: 10 * Number(row.AMOUNT) })],
    [["NAME garbled!"], (row) => ({ NAME: String(row.NAME).replace("ü", "?") })],
    [["CODE leading zeros lost!"], (row) => ({ CODE: Number(row.CODE) })],
    [[], (row) => ({ CODE: 10_000 + Number(row.CODE) })],
    [["SOLD day and month exchanged!"], () => ({ SOLD: "2024-09-03" })],
    [["AMOUNT mass change"], () => ({ AMOUNT: 0 })],
  ])("%j", (found, spoil) => {
    expect(findingsOn("2024-03-09", today(spoil))).toEqual(found);
  });

  test("columns that look alike show a swap in their order", () => {
    const day: Day = ({ AMOUNT }, daysAgo) => ({ ITEMS: Number(AMOUNT) + (daysAgo === 0 ? 1 : -1) });
    expect(findingsOn("2024-03-09", day)).toEqual(["ITEMS swapped with another column"]);
  });

  test("what one of the earlier loads did is usual", () => {
    expect(findingsOn("2024-03-09", (_, daysAgo) => (daysAgo % 14 === 0 ? { NAME: null } : {}))).toEqual([]);
  });
});

describe("rows that all change daily", () => {
  const moving = (row: Sale, daysAgo: number) =>
    Math.round(Number(row.AMOUNT) * (100 + ((7 * daysAgo + Number(row.ID)) % 11)));
  const falling: Day = (row, daysAgo) => ({ AMOUNT: Math.round(moving(row, daysAgo) / (daysAgo === 0 ? 91 : 1)) });

  test("are not unusual for that", () => {
    expect(findingsOn("2024-03-09", (row, daysAgo) => ({ AMOUNT: moving(row, daysAgo) }), true)).toEqual([]);
  });

  test("may be scaled roughly, unless a running total could be starting again", () => {
    expect(findingsOn("2024-03-09", falling, true)).toEqual(["AMOUNT scaled!"]);
    expect(findingsOn("2024-04-01", falling, true)).toEqual(["AMOUNT scaled"]);
  });

  test("may lose a column that was filled only for a month's end", () => {
    expect(findingsOn("2024-04-01", (_, daysAgo) => (daysAgo === 1 ? {} : { ITEMS: null }), true)).toEqual([
      "ITEMS emptied",
    ]);
  });
});

describe("the usual number of rows", () => {
  const daysBefore = (date: string, count: number, rowsOn: (date: string, at: number) => number) =>
    Array.from({ length: count }, (_, at) => addDays(date, at - count)).map((date, at) => ({
      date,
      received: Math.round(rowsOn(date, at)),
    }));

  test("holds any weekly pattern with steady growth, and not half of it", () => {
    const week = fc.array(fc.integer({ min: 100, max: 1e6 }), { minLength: 7, maxLength: 7 });
    fc.assert(
      fc.property(week, fc.integer({ min: 28, max: 400 }), fc.integer({ min: 0, max: 5 }), (week, days, perMille) => {
        const rowsOn = (date: string, at: number) => week[weekdayOf(date) - 1]! * (1 + perMille / 1000) ** at;
        const { least, most } = usualRows(daysBefore("2024-03-13", days, rowsOn), "2024-03-13")!;
        const rows = rowsOn("2024-03-13", days);
        expect([least <= rows && rows <= most, rows / 2 < least]).toEqual([true, true]);
      }),
      propertyRuns(50),
    );
  });

  test("allows at a month's end what the last one brought", () => {
    const mostOn = (date: string) =>
      usualRows(
        daysBefore(date, 60, (day) => (isMonthEnd(day) ? 3000 : 1000)),
        date,
      )!.most;
    expect([mostOn("2024-03-31") > 3000, mostOn("2024-03-15")]).toEqual([true, 1400]);
  });

  test("allows a dip that comes every month, but not one holiday's", () => {
    const leastAfter = (...dips: string[]) =>
      usualRows(
        daysBefore("2024-03-13", 90, (day) => (dips.includes(day) ? 200 : 1000)),
        "2024-03-13",
      )!.least;
    expect([leastAfter("2024-02-13"), leastAfter("2024-01-13", "2024-02-13") < 200]).toEqual([714, true]);
  });

  test("goes by no weekday for a monthly feed", () => {
    const months = ["01-31", "02-29", "03-31", "04-30"].map((day) => ({ date: `2024-${day}`, received: 1000 }));
    expect(usualRows(months, "2024-05-31")).toMatchObject({ least: 714, most: 1400, byWeekday: false });
  });
});
