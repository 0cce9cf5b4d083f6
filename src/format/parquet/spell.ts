// A value's bytes to its plain text, with every digit. BigInts and strings are left to the few values that need them.
import { scaledText } from "../../values/canonical.js";
import { POWERS_OF_TEN } from "../../values/column-type.js";
import { shortestReal } from "../../values/real.js";
import type { ParquetColumn, TimeUnit } from "./columns.js";
import type { TextSink } from "./text-sink.js";

export type Spell = (view: DataView, start: number, end: number, sink: TextSink) => void;

const [SPACE, MINUS, POINT, COLON, ZERO, LETTER_Z] = [0x20, 0x2d, 0x2e, 0x3a, 0x30, 0x5a];
const TICKS_A_SECOND: Record<TimeUnit, number> = { MILLIS: 1e3, MICROS: 1e6, NANOS: 1e9 };
const SECONDS_A_DAY = 86_400;
/** The Julian day of 1970-01-01. */
const JULIAN_1970 = 2_440_588;
const SHORT_DECIMALS = 6;
const MOST_DECIMAL_BYTES = 64;

/** Exact while it is a safe integer. */
const int64At = (view: DataView, at: number) => view.getInt32(at + 4, true) * 2 ** 32 + view.getUint32(at, true);

function hexOf(view: DataView, start: number, end: number): string {
  if (end > view.byteLength) throw new RangeError();
  return Buffer.from(view.buffer, view.byteOffset + start, end - start).toString("hex");
}

/** An integer, or a decimal's units. */
function scaledSpeller(width: number, scale: number, isUnsigned: boolean): Spell {
  if (width === 4)
    return (view, at, _, sink) => sink.scaled(isUnsigned ? view.getUint32(at, true) : view.getInt32(at, true), scale);
  return (view, at, _, sink) => {
    const units = int64At(view, at);
    if (Number.isSafeInteger(units) && !(isUnsigned && units < 0)) sink.scaled(units, scale);
    else sink.ascii(scaledText(isUnsigned ? view.getBigUint64(at, true) : view.getBigInt64(at, true), scale));
  };
}

/** A decimal's units as a big-endian integer of any length. */
function wideSpeller(scale: number): Spell {
  return (view, start, end, sink) => {
    if (end <= start || end - start > MOST_DECIMAL_BYTES) throw new Error("a decimal is not of a possible size");
    let units = view.getInt8(start);
    for (let at = start + 1; at < end; at++) units = units * 256 + view.getUint8(at);
    if (Math.abs(units) < 2 ** 52) return sink.scaled(units, scale);
    sink.ascii(scaledText(BigInt.asIntN(8 * (end - start), BigInt(`0x${hexOf(view, start, end)}`)), scale));
  };
}

/** The shortest digits. From 2^53 on they have an exponent, so that no exact column takes made-up zeros. */
function writeDouble(value: number, sink: TextSink): void {
  const units = Math.round(value * POWERS_OF_TEN[SHORT_DECIMALS]!);
  if (Math.abs(units) < 1e15 && units / POWERS_OF_TEN[SHORT_DECIMALS]! === value) {
    sink.scaled(units, SHORT_DECIMALS);
    while (sink.bytes[sink.at - 1] === ZERO) sink.at--;
    if (sink.bytes[sink.at - 1] === POINT) sink.at--;
  } else sink.ascii(Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value));
}

function halfAt(view: DataView, at: number): number {
  const bits = view.getUint16(at, true);
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction === 0 ? sign * Infinity : NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}

function floatSpeller(width: number): Spell {
  if (width === 8) return (view, at, _, sink) => writeDouble(view.getFloat64(at, true), sink);
  if (width === 4) return (view, at, _, sink) => writeDouble(shortestReal(view.getFloat32(at, true)), sink);
  return (view, at, _, sink) => writeDouble(shortestReal(halfAt(view, at)), sink);
}

/** Takes days since 1970. Years count from March, in eras of 400, so that a leap day ends its year. */
function writeDate(days: number, sink: TextSink): void {
  const era = Math.floor((days + 719_468) / 146_097);
  const dayOfEra = (days + 719_468 - era * 146_097) | 0;
  const leapDays = ((dayOfEra / 1460) | 0) - ((dayOfEra / 36_524) | 0) + ((dayOfEra / 146_096) | 0);
  const yearOfEra = ((dayOfEra - leapDays) / 365) | 0;
  const dayOfYear = dayOfEra - 365 * yearOfEra - (yearOfEra >> 2) + ((yearOfEra / 100) | 0);
  const month = ((5 * dayOfYear + 2) / 153) | 0;
  const year = 400 * era + yearOfEra + (month < 10 ? 0 : 1);
  if (year < 0) sink.byte(MINUS);
  sink.digits(Math.abs(year), 4);
  sink.twoDigitsAfter(MINUS, month < 10 ? month + 3 : month - 9);
  sink.twoDigitsAfter(MINUS, dayOfYear - (((153 * month + 2) / 5) | 0) + 1);
}

type WriteSeconds = (seconds: number, nanoseconds: number, sink: TextSink) => void;

const writeTime: WriteSeconds = (seconds, nanoseconds, sink) => {
  if (seconds < 0) sink.byte(MINUS);
  const hours = Math.floor(Math.abs(seconds) / 3600);
  const rest = (Math.abs(seconds) - 3600 * hours) | 0;
  sink.digits(hours, 2);
  sink.twoDigitsAfter(COLON, (rest / 60) | 0);
  sink.twoDigitsAfter(COLON, rest % 60);
  if (nanoseconds === 0) return;
  sink.byte(POINT);
  if ((nanoseconds | 0) % 1000 === 0) sink.digits(nanoseconds / 1000, 6);
  else sink.digits(nanoseconds, 9);
};

function timestampWriter(showsUtc: boolean): WriteSeconds {
  return (seconds, nanoseconds, sink) => {
    const days = Math.floor(seconds / SECONDS_A_DAY);
    writeDate(days, sink);
    sink.byte(SPACE);
    writeTime(seconds - days * SECONDS_A_DAY, nanoseconds, sink);
    if (showsUtc) sink.byte(LETTER_Z);
  };
}

/** A count of ticks, since midnight or since 1970. Impala's 12 bytes have a Julian day after those since midnight. */
function ticksSpeller(width: number, unit: TimeUnit, write: WriteSeconds): Spell {
  const second = TICKS_A_SECOND[unit];
  const [bigSecond, nanoseconds] = [BigInt(second), 1e9 / second];
  return (view, at, _, sink) => {
    const ticks = width === 4 ? view.getInt32(at, true) : int64At(view, at);
    let seconds = width === 12 ? (view.getInt32(at + 8, true) - JULIAN_1970) * SECONDS_A_DAY : 0;
    let rest: number;
    if (Number.isSafeInteger(ticks)) {
      rest = ticks % second;
      seconds += (ticks - rest) / second;
    } else {
      const exact = view.getBigInt64(at, true);
      rest = Number(exact % bigSecond);
      seconds += Number(exact / bigSecond);
    }
    if (rest < 0) write(seconds - 1, (rest + second) * nanoseconds, sink);
    else write(seconds, rest * nanoseconds, sink);
  };
}

const TEXT_SPELLERS: Record<"utf8" | "hex" | "uuid", Spell> = {
  utf8: (view, start, end, sink) => sink.text(view, start, end),
  hex: (view, start, end, sink) => sink.ascii(hexOf(view, start, end)),
  uuid: (view, start, end, sink) =>
    sink.ascii(hexOf(view, start, end).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")),
};

/** Null for a column that cannot be read. With `showsUtc`, an instant ends in `Z`. */
export function spellerOf({ holds, physical, width }: ParquetColumn, showsUtc: boolean): Spell | null {
  switch (holds.type) {
    case "text":
      return TEXT_SPELLERS[holds.as];
    case "integer":
      return scaledSpeller(width, 0, holds.isUnsigned);
    case "decimal":
      return physical!.startsWith("INT") ? scaledSpeller(width, holds.scale, false) : wideSpeller(holds.scale);
    case "float":
      return floatSpeller(width);
    case "boolean":
      return (view, at, _, sink) => sink.ascii(view.getUint8(at) ? "true" : "false");
    case "date":
      return (view, at, _, sink) => writeDate(view.getInt32(at, true), sink);
    case "time":
      return ticksSpeller(width, holds.unit, writeTime);
    case "timestamp":
      return ticksSpeller(width, holds.unit, timestampWriter(showsUtc && holds.isInstant));
    case "unreadable":
      return null;
  }
}
