import Big from "big.js";
import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { canonicalText, doubleText } from "../../src/values/canonical.js";
import { compareValues } from "../../src/values/compare.js";
import { formatDate } from "../../src/values/date-format.js";
import { addDays, isMonthEnd, shiftDate, weekdayOf } from "../../src/values/dates.js";
import { valueParser } from "../../src/values/parse.js";
import { Refusal } from "../../src/values/problem.js";
import { propertyRuns } from "../support/property.js";

const digits = (maxLength: number) => fc.string({ unit: fc.constantFrom(..."00123456789"), minLength: 1, maxLength });
const momentsIn = (first: string, last: string) =>
  fc
    .date({ min: new Date(`${first}-01-01`), max: new Date(`${last}-12-31`), noInvalidDate: true })
    .map((date) => DateTime.fromJSDate(date, { zone: "utc" }).setLocale("en-US"));
const canonical = (moment: DateTime) => moment.toFormat(`yyyy-MM-dd HH:mm:ss${moment.millisecond ? ".SSS'000'" : ""}`);

test("a number in any spelling is read as big.js reads it, or refused because it does not fit", () => {
  const spelling = fc.record({
    whole: digits(22).map((text) => String(BigInt(text))),
    fraction: fc.oneof(fc.constant(""), digits(6)),
    locale: fc.constantFrom("", "en-US", "en-IN", "de-DE", "de-CH", "fr-FR", "pl-PL"),
    sign: fc.constantFrom("#", "+#", "-#", "#-", "(#)"),
    stated: fc.boolean(),
    scale: fc.nat(6),
    precision: fc.integer({ min: 6, max: 38 }),
  });
  const property = fc.property(spelling, ({ whole, fraction, locale, sign, stated, scale, precision }) => {
    const mark = (0.5).toLocaleString(locale || "en")[1] as "." | ",";
    const body = (locale ? BigInt(whole).toLocaleString(locale) : whole) + (fraction && mark + fraction);
    const column = { type: "decimal", scale, precision, decimalMark: stated ? mark : undefined } as const;
    const value = valueParser(column)(sign.replace("#", body));
    const doubtful = !stated && /^[1-9]\d{0,2}[.,]\d{3}$/.test(body) && (scale < 3 || body.includes(","));
    if (doubtful) return void expect(value).toMatchObject({ cause: "ambiguous number" });
    // From a scale of 3, a comma as the mark has to be stated.
    if (!stated && scale >= 3 && mark === ",") return;
    const units = new Big(`${whole}.${fraction}0`).times(`${/[-(]/.test(sign) ? -1 : 1}e${scale}`);
    if (!units.eq(units.round())) expect(value).toMatchObject({ cause: "too many decimals" });
    else if (units.abs().gte(`1e${precision}`)) expect(value).toMatchObject({ cause: "too many digits" });
    else expect(value).toBe(BigInt(units.toFixed()));
  });
  fc.assert(property, propertyRuns(3000));
});

test("what luxon writes is read back, with and without a format", () => {
  const plain = ["yyyy-MM-dd", "yyyyMMdd", "yyyy/MM/dd", "dd-MMM-yyyy", "d MMMM yyyy", "MMM d, yyyy", "dd.MM.yyyy"];
  const dates = fc.constantFrom(...plain, "M/d/yyyy", "ddMMyyyy", "EEE, d MMM yyyy");
  const times = fc.constantFrom(" HH:mm:ss.SSS", "'T'HH:mm:ss.SSS", " h:mm:ss.SSS a");
  const property = fc.property(momentsIn("0001", "9999"), dates, times, fc.boolean(), (moment, date, time, stated) => {
    const formatOf = (format: string) => (stated || !plain.includes(date) ? format : undefined);
    const text = moment.toFormat(date + time);
    expect(valueParser({ type: "date", format: formatOf(date) })(moment.toFormat(date))).toBe(moment.toISODate());
    expect(valueParser({ type: "timestamp", format: formatOf(date + time) })(text)).toBe(canonical(moment));
    expect(formatDate(canonical(moment), date + time)).toBe(text);
  });
  fc.assert(property, propertyRuns(1000));
});

test("an offset moves to the column's zone as in luxon", () => {
  const zones = ["UTC", "Europe/Warsaw", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia"];
  const parsers = zones.map((zone) => [zone, valueParser({ type: "timestamp", zone })] as const);
  const sender = fc.constantFrom("utc", "UTC+5:45", "UTC-11");
  const property = fc.property(momentsIn("1970", "2040"), sender, (moment, from) => {
    const text = moment.setZone(from).toISO()!;
    for (const [zone, parse] of parsers) expect(parse(text)).toBe(canonical(moment.setZone(zone)));
  });
  fc.assert(property, propertyRuns(500));
});

test("date arithmetic agrees with luxon", () => {
  const property = fc.property(momentsIn("0020", "9000"), fc.integer({ min: -200, max: 200 }), (moment, count) => {
    const date = moment.toISODate()!;
    expect(addDays(date, count * 31)).toBe(moment.plus({ days: count * 31 }).toISODate());
    expect(shiftDate(date, `${count}m`)).toBe(moment.plus({ months: count }).toISODate());
    expect([weekdayOf(date), isMonthEnd(date)]).toEqual([moment.weekday, moment.day === moment.daysInMonth]);
  });
  fc.assert(property, propertyRuns(1000));
});

test("text is ordered as its UTF-8 bytes are", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "B", "é", "ﬁ", "😀", "𐀀"), maxLength: 3 });
  const property = fc.property(text, text, (a, b) => compareValues(a, b) === Buffer.from(a).compare(Buffer.from(b)));
  fc.assert(property, propertyRuns(1000));
});

test("garbage gives a short refusal, or a value that reads back as itself", () => {
  const pieces = fc.constantFrom(
    ..."0129-+.,:/ ()TZe'−\u00a0",
    "2009",
    "07",
    "000",
    "Jul",
    "PM",
    "2009-07-01",
    " 00:00",
  );
  const garbage = fc.oneof(fc.string({ unit: pieces, minLength: 1 }), fc.string({ unit: "binary", minLength: 1 }));
  const columns = [
    { type: "integer" },
    { type: "decimal", scale: 4, precision: 20 },
    { type: "date" },
    { type: "timestamp", zone: "Asia/Kolkata" },
    { type: "boolean" },
  ] as const;
  const parsers = columns.map((column) => [column, valueParser(column)] as const);
  const property = fc.property(garbage, fc.constantFrom(1, 1, 1, 2000), (text, times) => {
    for (const [column, parse] of parsers) {
      const value = parse(text.repeat(times));
      if (value instanceof Refusal) expect(value.message.length).toBeLessThan(800);
      else expect(parse(canonicalText(column, value)!)).toBe(value);
    }
  });
  fc.assert(property, propertyRuns(2000));
});

test("a double is spelt in its shortest digits", () => {
  const money = fc.integer({ min: -(2 ** 33), max: 2 ** 33 }).map((cents) => cents / 100);
  fc.assert(
    fc.property(
      fc.oneof(money, fc.double({ min: 1e-6, max: 1e20, noNaN: true }), fc.constantFrom(0, -0, -0.5)),
      (value) => {
        expect(doubleText(value)).toBe(String(value));
      },
    ),
    propertyRuns(1000),
  );
});
