// Every calendar and deadline against a model that lists each month's dates and counts days one at a time.
import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import {
  CALENDAR_DAYS,
  isOnCalendar,
  nextDate,
  previousDate,
  WEEKDAYS,
  type Calendar,
  type Days,
} from "../../src/calendar/calendar.js";
import { hasPassed } from "../../src/calendar/deadline.js";
import { nextOwed } from "../../src/calendar/lateness.js";
import { calendarLine } from "../../src/infer/calendar.js";
import { propertyRuns } from "../support/property.js";

// From 2027 to 2030, with a leap year.
const DAYS = Array.from({ length: 1461 }, (_, at) => DateTime.utc(2027, 1, 1).plus({ days: at })).map((day) => ({
  iso: day.toISODate()!,
  ...{ day: day.day, month: day.month, weekday: day.weekday, length: day.daysInMonth! },
}));
type Day = (typeof DAYS)[number];
const MONTHS = DAYS.flatMap(({ day, length }, at) => (day === 1 ? [DAYS.slice(at, at + length)] : []));

const isWorking = ({ holidays }: Calendar, { iso, weekday }: Day) => weekday <= 5 && !holidays.includes(iso);

function datesOf(calendar: Calendar): string[] {
  const { days, holidays, monthEnd } = calendar;
  const dates = MONTHS.flatMap((month) => {
    const last = month.at(-1)!;
    const working = month.filter((day) => isWorking(calendar, day));
    const open = (some: Day[]) => some.filter(({ iso }) => !holidays.includes(iso));
    const own = Array.isArray(days)
      ? open(
          days.flatMap((day) =>
            typeof day === "number"
              ? (month[day - 1] ?? last)
              : month.filter(({ weekday }) => WEEKDAYS[weekday - 1] === day),
          ),
        )
      : {
          any: month,
          daily: open(month),
          workdays: working,
          "month-end": open([last]),
          "quarter-end": [3, 6, 9, 12].includes(last.month) ? [last] : [],
          "year-end": last.month === 12 ? [last] : [],
          "first-workday": working.slice(0, 1),
          "last-workday": working.slice(-1),
        }[days];
    return monthEnd ? [...own, last] : own;
  });
  return [...new Set(dates.map(({ iso }) => iso))].sort();
}

const someDays: fc.Arbitrary<Days> = fc.oneof(
  fc.constantFrom(...CALENDAR_DAYS),
  fc.constantFrom(...CALENDAR_DAYS),
  fc.subarray([...WEEKDAYS], { minLength: 1 }),
  fc.subarray([1, 2, 15, 28, 29, 30, 31], { minLength: 1 }),
);
const index = fc.integer({ min: 370, max: 740 });
// Holidays come in stretches, and most often where one month meets the next.
const stretch = fc
  .tuple(fc.integer({ min: 12, max: 25 }), fc.integer({ min: -5, max: 3 }), fc.oneof(fc.nat(4), fc.nat(40)))
  .map(([month, offset, length]) => {
    const from = DAYS.indexOf(MONTHS[month]![0]!) + offset;
    return DAYS.slice(from, from + length + 1).map(({ iso }) => iso);
  });
const calendars: fc.Arbitrary<Calendar> = fc.record({
  name: fc.constant("own"),
  days: someDays,
  monthEnd: fc.constantFrom(false, false, false, true),
  holidays: fc.array(stretch, { maxLength: 6 }).map((stretches) => stretches.flat()),
});

test("a calendar has the model's dates, and steps from any day to the nearest of them", () => {
  fc.assert(
    fc.property(calendars, index, (calendar, at) => {
      const [dates, { iso }] = [datesOf(calendar), DAYS[at]!];
      expect(DAYS.map(({ iso }) => iso).filter((date) => isOnCalendar(calendar, date))).toEqual(dates);
      expect(nextDate(calendar, iso)).toBe(dates.find((date) => date > iso));
      expect(previousDate(calendar, iso)).toBe(dates.findLast((date) => date < iso));
    }),
    propertyRuns(200),
  );
});

test("a feed turns late in the minute in which the model says so", () => {
  const skips = fc.array(fc.tuple(fc.integer({ min: -3, max: 12 }), fc.nat(35)), { maxLength: 3 });
  const unit = fc.constantFrom("d", "wd", null);
  fc.assert(
    fc.property(calendars, index, fc.boolean(), skips, unit, fc.nat(12), (calendar, at, isNew, gaps, unit, count) => {
      const skips = gaps.map(([from, length]) => ({ from: DAYS[at + from]!.iso, to: DAYS[at + from + length]!.iso }));
      const spec = { calendar, start: DAYS[at + 1]!.iso, due: unit ? `+${count}${unit} 08:00` : "08:00" };
      const owed = nextOwed(spec, { last: isNew ? null : DAYS[at]!.iso, skips });
      const isAny = calendar.days === "any";
      if (isAny && !unit) return void expect(owed).toBeNull();

      const dates = new Set(datesOf(calendar));
      const first = DAYS.findIndex(
        ({ iso }, each) => each > at && dates.has(iso) && !skips.some(({ from, to }) => from <= iso && iso <= to),
      );
      const counts = (day: Day) =>
        unit === "d" ||
        (!unit && calendar.days === "daily" ? !calendar.holidays.includes(day.iso) : isWorking(calendar, day));
      let day = isAny ? first - 1 : first;
      for (let left = !unit ? 1 : isAny ? Math.max(count, 1) : count; left > 0;) if (counts(DAYS[++day]!)) left--;
      while (!counts(DAYS[day]!)) day++;

      expect(owed!.date).toBe(DAYS[first]!.iso);
      const isLate = (each: number, time: string) => hasPassed(owed!.by, { date: DAYS[each]!.iso, time });
      const minutes = [isLate(day - 1, "23:59"), isLate(day, "08:00"), isLate(day, "08:01"), isLate(day + 1, "00:00")];
      expect(minutes).toEqual([false, false, true, true]);
    }),
    propertyRuns(400),
  );
});

test("the calendar inferred from a run of a calendar's dates has just those dates", () => {
  const plain = (days: Days) => datesOf({ name: "own", days, monthEnd: false, holidays: [] });
  fc.assert(
    fc.property(someDays, fc.nat(400), fc.integer({ min: 14, max: 30 }), (days, from, count) => {
      const dates = plain(days)
        .filter((date) => date >= DAYS[from]!.iso)
        .slice(0, count);
      const { value } = calendarLine(dates);
      expect(value).not.toBe("any");
      expect(plain(value as Days).filter((date) => dates[0]! <= date && date <= dates.at(-1)!)).toEqual(dates);
    }),
    propertyRuns(200),
  );
});
