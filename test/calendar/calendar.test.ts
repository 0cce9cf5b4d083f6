import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { builtInCalendars, isOnCalendar, nextDate, previousDate, type Calendar } from "../../src/calendar/calendar.js";
import { wallClock } from "../../src/calendar/clock.js";
import { dueAt, isLate } from "../../src/calendar/lateness.js";
import { nextExpected } from "../../src/calendar/position.js";
import { addDays } from "../../src/values/dates.js";

const bank: Calendar = { name: "bank", days: "workdays", monthEnd: true, holidays: ["2027-01-06", "2027-12-31"] };
const calendars = new Map([...builtInCalendars(), ["bank", bank]]);
const named = (name: string) => calendars.get(name)!;

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["daily", "2028-02-28", "2028-02-29"],
  ["workdays", "2027-01-01", "2027-01-04"],
  ["month-end", "2027-01-31", "2027-02-28"],
  ["any", "2026-12-31", "2027-01-01"],
  ["bank", "2027-01-05", "2027-01-07"],
  ["bank", "2027-01-29", "2027-01-31"],
  ["bank", "2027-12-30", "2027-12-31"],
])("on %s, %s is followed by %s", (name, date, next) => {
  expect(nextDate(named(name), date)).toBe(next);
  expect(previousDate(named(name), next)).toBe(date);
});

test("the search stops where dates do", () => {
  expect(previousDate(named("month-end"), "0001-01-15")).toBe("0001-01-01");
});

test("nothing is expected on any, or before a feed has begun", () => {
  expect(nextExpected(named("any"), "2027-01-01", { last: "2027-01-01", skips: [] })).toBeNull();
  expect(nextExpected(bank, undefined, { last: null, skips: [] })).toBeNull();
});

test("the next expected date is the one that a walk, day by day, finds", () => {
  const date = fc.nat(70).map((days) => addDays("2027-01-01", days));
  const skips = fc.array(fc.tuple(date, fc.nat(20)).map(([from, days]) => ({ from, to: addDays(from, days) })));
  const name = fc.constantFrom("daily", "workdays", "month-end", "bank");
  fc.assert(
    fc.property(name, date, fc.option(date), skips, (name, start, last, skips) => {
      let day = last === null ? start : addDays(last, 1);
      while (!isOnCalendar(named(name), day) || skips.some(({ from, to }) => from <= day && day <= to)) {
        day = addDays(day, 1);
      }
      expect(nextExpected(named(name), start, { last, skips })).toBe(day);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("Friday's file is late once its time has passed on Monday", () => {
  const late = (date: string, time: string) => isLate(bank, "06:00", "2027-01-08", { date, time });
  expect(dueAt(bank, "06:00", "2027-01-08")).toEqual({ date: "2027-01-11", time: "06:00" });
  expect([late("2027-01-10", "23:00"), late("2027-01-11", "06:00")]).toEqual([false, false]);
  expect([late("2027-01-11", "06:01"), late("2027-01-12", "00:00")]).toEqual([true, true]);
  expect([dueAt(bank, null, "2027-01-08"), dueAt(named("any"), "06:00", "2027-01-08")]).toEqual([null, null]);
});

test.each([
  ["daily", "2027-01-01", "2027-01-02"],
  ["workdays", "2027-01-01", "2027-01-04"],
  ["month-end", "2026-12-31", "2027-01-01"],
  ["month-end", "2027-04-30", "2027-05-03"],
  ["bank", "2027-01-05", "2027-01-07"],
  ["bank", "2027-01-29", "2027-02-01"],
  ["bank", "2027-12-30", "2028-01-03"],
])("on %s, the file for %s is due on %s", (name, date, due) => {
  expect(dueAt(named(name), "08:00", date)).toEqual({ date: due, time: "08:00" });
});

test.each([
  ["Europe/Warsaw", "2027-03-28T00:59Z", "2027-03-28", "01:59"],
  ["Europe/Warsaw", "2027-03-28T01:00Z", "2027-03-28", "03:00"],
  ["Europe/Warsaw", "2026-12-31T23:00Z", "2027-01-01", "00:00"],
  ["America/St_Johns", "2027-01-01T03:00Z", "2026-12-31", "23:30"],
])("the clock in %s at %s", (zone, instant, date, time) => {
  expect(wallClock(new Date(instant), zone)).toEqual({ date, time });
  vi.stubEnv("TZ", zone);
  expect(wallClock(new Date(instant), undefined)).toEqual({ date, time });
});
