// Calendar arithmetic on `YYYY-MM-DD` text. Nothing here depends on the machine's zone.
import type { IsoDate } from "./column-type.js";

export const DAY_MS = 86_400_000;
const RELATIVE_DATE = /^([+-]?\d{1,6})([dwmy])$/i;

export const twoDigits = (value: number): string => (value < 10 ? `0${value}` : `${value}`);

/** A date as the number yyyymmdd. */
export function dateNumber(date: IsoDate): number {
  return Number(date.slice(0, 4)) * 10000 + Number(date.slice(5, 7)) * 100 + Number(date.slice(8));
}

export function isoDate(year: number, month: number, day: number): IsoDate {
  return `${year < 1000 ? String(year).padStart(4, "0") : year}-${twoDigits(month)}-${twoDigits(day)}`;
}

/** The canonical time that is so many seconds after midnight. Six decimals of `fraction` are kept. */
export function timeText(seconds: number, fraction = ""): string {
  const whole = `${twoDigits(Math.floor(seconds / 3600))}:${twoDigits(Math.floor(seconds / 60) % 60)}:${twoDigits(seconds % 60)}`;
  const micros = fraction.slice(0, 6);
  return Number(micros) > 0 ? `${whole}.${micros.padEnd(6, "0")}` : whole;
}

export function daysInMonth(year: number, month: number): number {
  if (month === 2) return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
  return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
}

export function isRealDate(year: number, month: number, day: number): boolean {
  return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
}

/** The number that `count` digits spell, or NaN if one of them is not a digit. */
export function digitsAt(text: string, start: number, count: number): number {
  let value = 0;
  for (let at = start; at < start + count; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit < 0 || digit > 9) return NaN;
    value = value * 10 + digit;
  }
  return value;
}

export const yearOf = (date: IsoDate): number => digitsAt(date, 0, 4);
export const monthOf = (date: IsoDate): number => digitsAt(date, 5, 2);
export const dayOf = (date: IsoDate): number => digitsAt(date, 8, 2);

/** Days since 1970-01-01. */
export function dayNumber(date: IsoDate): number {
  // Date.UTC takes years below 100 as 19xx. The calendar repeats every 400 years, which are 146,097 days.
  return Date.UTC(yearOf(date) + 400, monthOf(date) - 1, dayOf(date)) / DAY_MS - 146_097;
}

/** What a clock shows, as milliseconds since it showed the start of 1970. */
export function clockMs(date: IsoDate, hour: number, minute: number, second: number): number {
  return dayNumber(date) * DAY_MS + (hour * 3600 + minute * 60 + second) * 1000;
}

export const FIRST_DATE = "0001-01-01";
export const LAST_DATE = "9999-12-31";
const FIRST_DAY = dayNumber(FIRST_DATE);
const LAST_DAY = dayNumber(LAST_DATE);

/** The date of a day number, or null outside the years 0001 to 9999. */
export function dateOfDay(day: number): IsoDate | null {
  if (!(day >= FIRST_DAY && day <= LAST_DAY)) return null;
  const moment = new Date(day * DAY_MS);
  return isoDate(moment.getUTCFullYear(), moment.getUTCMonth() + 1, moment.getUTCDate());
}

/** Stops at 0001-01-01 and 9999-12-31, so that the result always sorts as a date. */
export function addDays(date: IsoDate, days: number): IsoDate {
  return dateOfDay(dayNumber(date) + days) ?? (days < 0 ? FIRST_DATE : LAST_DATE);
}

function addMonths(date: IsoDate, months: number): IsoDate {
  const index = yearOf(date) * 12 + monthOf(date) - 1 + months;
  const year = Math.floor(index / 12);
  if (year < 1 || year > 9999) return months < 0 ? FIRST_DATE : LAST_DATE;
  const month = (index % 12) + 1;
  return isoDate(year, month, Math.min(dayOf(date), daysInMonth(year, month)));
}

export function isRelativeDate(text: string): boolean {
  return RELATIVE_DATE.test(text);
}

/** Moves by `-75y`, `+3m`, `2w` or `0d`. A day that the new month lacks becomes its last. */
export function shiftDate(date: IsoDate, shift: string): IsoDate {
  const [, amount, letter] = RELATIVE_DATE.exec(shift) ?? [];
  if (!letter) throw new RangeError(`"${shift}" is not a relative date such as -75y, +3m, 2w or 0d.`);
  const unit = letter.toLowerCase();
  if (unit === "d" || unit === "w") return addDays(date, Number(amount) * (unit === "w" ? 7 : 1));
  return addMonths(date, Number(amount) * (unit === "y" ? 12 : 1));
}

/** 1 is Monday and 7 is Sunday, as in ISO 8601. */
export function weekdayOf(date: IsoDate): number {
  return ((dayNumber(date) - FIRST_DAY) % 7) + 1;
}

export function isMonthEnd(date: IsoDate): boolean {
  return dayOf(date) === daysInMonth(yearOf(date), monthOf(date));
}

/** Reads `YYYYMMDD` or `YYYY-MM-DD`, as a manifest or a command line spells a date. */
export function parseIsoDate(text: string): IsoDate | null {
  const [, year = 0, , month = 0, day = 0] = /^(\d{4})(-?)(\d\d)\2(\d\d)$/.exec(text.trim())?.map(Number) ?? [];
  return isRealDate(year, month, day) ? isoDate(year, month, day) : null;
}
