// Reads the times and timestamps that are not canonical text already, and writes them as that. Anything else, right or
// wrong, is left to the column's rules. A property test holds the two equal.
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { POWERS_OF_TEN } from "../../values/column-type.js";
import { copyDays } from "../../values/copy-cells.js";
import { dayNumber, daysInMonth, isRealDate } from "../../values/dates.js";
import { occurrenceOf, zoneOffsets } from "../../values/parsers/zone.js";
import type { DoubtChecks } from "../../values/reading.js";
import { IN_BYTES } from "./cells.js";
import { loopsOver } from "./flat-cells.js";
import { momentSteps, Step, STEP_WORDS } from "./moment-steps.js";
import { COLON, MINUS, PLUS, POINT, twoDigitsAt, ZERO } from "./plain-fields.js";
import type { Respeller } from "./respell.js";
import { UNDECIDED } from "./type-fields.js";

const CANONICAL_BYTES = "0000-00-00 00:00:00.000000".length;
const DAY_SECONDS = 86_400;
const DAYS_BEFORE_2000 = dayNumber("2000-01-01");
const NO_OFFSET = 2 ** 20;
const LOWER_CASE = 0x20;

interface MomentForm {
  steps: Int32Array;
  hasDate: boolean;
  dropsDigits: boolean;
  rounds: boolean;
  /** Seconds from UTC at an instant in milliseconds. NaN where the rules must decide. */
  offsetAt(instant: number): number;
}

const readerFor = loopsOver((flat) => {
  // The moment in hand, by `Step`. Its fraction is in nanoseconds, and its offset in seconds.
  const arrays = { ...flat, moment: new Int32Array(Step.offset + 1) };

  function follow(steps: Int32Array, at: number, end: number): boolean {
    const { bytes, moment } = arrays;
    moment[Step.hour] = moment[Step.minute] = moment[Step.second] = moment[Step.fraction] = 0;
    moment[Step.offset] = NO_OFFSET;
    let half = -1;
    for (let i = 0; i < steps.length; i += STEP_WORDS) {
      const step = steps[i]!;
      if (step <= Step.fraction) {
        const start = at;
        const stop = Math.min(at + steps[i + 2]!, end);
        let number = 0;
        for (let digit; at < stop && (digit = bytes[at]! ^ ZERO) < 10; at++) number = (number * 10 + digit) | 0;
        if (at - start < steps[i + 1]!) return false;
        moment[step] = step === Step.fraction ? number * POWERS_OF_TEN[9 - (at - start)]! : number;
      } else if (step === Step.byte) {
        if (at === end || (bytes[at] !== steps[i + 1] && bytes[at] !== steps[i + 2])) return false;
        at++;
      } else if (step === Step.mayEnd) {
        if (at === end) break;
      } else if (step === Step.ifPoint) {
        if (at < end && bytes[at] === POINT) at++;
        else i += STEP_WORDS;
      } else if (step === Step.half) {
        const letter = bytes[at]! | LOWER_CASE;
        if (at + 2 > end || (letter !== 0x61 && letter !== 0x70) || (bytes[at + 1]! | LOWER_CASE) !== 0x6d)
          return false;
        half = letter === 0x70 ? 12 : 0;
        at += 2;
      } else if (at < end) {
        if (!readOffset(at, end)) return false;
        at = end;
      }
    }
    if (half >= 0) {
      if (moment[Step.hour]! < 1 || moment[Step.hour]! > 12) return false;
      moment[Step.hour] = (moment[Step.hour]! % 12) + half;
    }
    return at === end && moment[Step.hour]! < 24 && moment[Step.minute]! < 60 && moment[Step.second]! < 60;
  }

  /** `Z`, `+01`, `+0100` or `+01:00`. */
  function readOffset(at: number, end: number): boolean {
    const { bytes, moment } = arrays;
    const length = end - at;
    moment[Step.offset] = 0;
    if (length === 1) return bytes[at] === 0x5a;
    if (length !== 3 && length !== 5 && (length !== 6 || bytes[at + 3] !== COLON)) return false;
    const hours = twoDigitsAt(bytes, at + 1);
    const minutes = length === 3 ? 0 : twoDigitsAt(bytes, end - 2);
    moment[Step.offset] = (bytes[at] === MINUS ? -60 : 60) * (hours * 60 + minutes);
    return (bytes[at] === PLUS || bytes[at] === MINUS) && (hours | minutes) >= 0 && hours <= 18 && minutes < 60;
  }

  function hasRealDate(): boolean {
    const { moment } = arrays;
    return isRealDate(moment[Step.year]!, moment[Step.month]!, moment[Step.day]!);
  }

  function moveToZone(form: MomentForm): boolean {
    const { moment } = arrays;
    let year = moment[Step.year]!;
    let month = moment[Step.month]!;
    let day = moment[Step.day]!;
    const utc = moment[Step.hour]! * 3600 + moment[Step.minute]! * 60 + moment[Step.second]! - moment[Step.offset]!;
    const days = copyDays(year * 10000 + month * 100 + day) + DAYS_BEFORE_2000;
    const offset = form.offsetAt((days * DAY_SECONDS + utc) * 1000);
    if (offset !== offset) return false;
    let seconds = (utc + offset) | 0;
    for (; seconds < 0; seconds += DAY_SECONDS) {
      if (--day > 0) continue;
      if (--month === 0) [year, month] = [year - 1, 12];
      day = daysInMonth(year, month);
    }
    for (; seconds >= DAY_SECONDS; seconds -= DAY_SECONDS) {
      if (++day <= daysInMonth(year, month)) continue;
      if (++month === 13) [year, month] = [year + 1, 1];
      day = 1;
    }
    moment[Step.year] = year;
    moment[Step.month] = month;
    moment[Step.day] = day;
    moment[Step.hour] = seconds / 3600;
    moment[Step.minute] = (seconds % 3600) / 60;
    moment[Step.second] = seconds % 60;
    return hasRealDate();
  }

  function putPair(at: number, number: number): void {
    const { bytes } = arrays;
    bytes[at] = ZERO + ((number / 10) | 0);
    bytes[at + 1] = ZERO + (number % 10);
  }

  function spell(at: number, hasDate: boolean, micros: number): number {
    const { bytes, moment } = arrays;
    if (hasDate) {
      putPair(at, (moment[Step.year]! / 100) | 0);
      putPair(at + 2, moment[Step.year]! % 100);
      putPair(at + 5, moment[Step.month]!);
      putPair(at + 8, moment[Step.day]!);
      bytes[at + 4] = bytes[at + 7] = MINUS;
      bytes[at + 10] = 0x20;
      at += 11;
    }
    putPair(at, moment[Step.hour]!);
    putPair(at + 3, moment[Step.minute]!);
    putPair(at + 6, moment[Step.second]!);
    bytes[at + 2] = bytes[at + 5] = COLON;
    if (micros === 0) return at + 8;
    bytes[at + 8] = POINT;
    putPair(at + 9, (micros / 10_000) | 0);
    putPair(at + 11, ((micros / 100) | 0) % 100);
    putPair(at + 13, micros % 100);
    return at + 15;
  }

  return (first: number, stop: number, at: number, form: MomentForm): number => {
    const { numbers, starts, ends, moment } = arrays;
    for (let cell = first; cell < stop; cell++) {
      if (numbers[cell] !== UNDECIDED || !follow(form.steps, starts[cell]!, ends[cell]!)) continue;
      if (form.hasDate && !hasRealDate()) continue;
      const nanos = moment[Step.fraction]!;
      const micros = ((nanos + (form.rounds ? 500 : 0)) / 1000) | 0;
      if (micros === 1e6 || (!form.dropsDigits && nanos !== micros * 1000)) continue;
      if (moment[Step.offset] !== NO_OFFSET && !(form.hasDate && moveToZone(form))) continue;
      numbers[cell] = IN_BYTES;
      starts[cell] = at;
      ends[cell] = at = spell(at, form.hasDate, micros);
    }
    return at;
  };
});

export function speltMoments(column: ColumnSpec, { onRepeatedTime }: DoubtChecks): Respeller | null {
  const steps = momentSteps(column.type === "time" ? "time" : "timestamp", column.format);
  if (!steps) return null;
  const offsetAt = column.zone === undefined ? null : zoneOffsets(column.zone);
  const form: MomentForm = {
    steps,
    hasDate: column.type !== "time",
    dropsDigits: column.extraDigits !== undefined,
    rounds: column.extraDigits === "round",
    offsetAt: (instant) =>
      !offsetAt || (onRepeatedTime && occurrenceOf(instant, offsetAt)) ? NaN : offsetAt(instant) / 1000,
  };
  return { growth: CANONICAL_BYTES, respell: (flat, first, stop, at) => readerFor(flat)(first, stop, at, form) };
}
