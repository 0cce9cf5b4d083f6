import { describe, expect, test } from "vitest";
import { canonicalText } from "../../src/values/canonical.js";
import { UsageError } from "../../src/values/errors.js";
import { valueParser } from "../../src/values/parse.js";
import { Refusal } from "../../src/values/problem.js";

type Column = Parameters<typeof valueParser>[0];
type Readings = Record<string, string[]>;
type Refusals = [text: string, cause: string, advice?: string][];

function check(column: Column, readings: Readings, refusals: Refusals = []) {
  const parse = valueParser(column);
  describe(JSON.stringify(column), () => {
    for (const [expected, texts] of Object.entries(readings)) {
      test.each(texts)(`%s is ${expected}`, (text) => {
        const value = parse(text);
        expect(value instanceof Refusal ? value : canonicalText(column, value)).toBe(expected);
      });
    }
    for (const [text, cause, advice = text] of refusals) {
      test(`${text.slice(0, 40)} is refused`, () => {
        expect(parse(text)).toMatchObject({ cause, message: expect.stringContaining(advice) });
      });
    }
  });
}

const money = { type: "decimal", scale: 2, precision: 15 } as const;
const each = (cause: string, ...texts: string[]): Refusals => texts.map((text) => [text, cause]);

check(
  money,
  {
    "1234.50": ["1234.5", "1234.500", "1,234.50", "1.234,50", "1 234,50", "1\u00a0234,5", "1\u202f234.5", "1’234.50"],
    "1234567.00": ["1,234,567", "1.234.567", "12,34,567.00", "1'234'567", " 0001234567 "],
    "12.50": ["12,50", "+12.50"],
    "-12.50": ["12.50-", "(12.50)", "−12,5"],
    "0.50": [".5", ",5", "0.500"],
    "5.00": ["5."],
    "0.00": ["-0", "(0.00)"],
    "9999999999999.99": ["9999999999999.99"],
  },
  [
    ["1,234", "ambiguous number", '`decimalMark: "."` to the spec if it is the whole number 1234'],
    ["1.000", "ambiguous number", '`decimalMark: ","` to the spec if it is the whole number 1000'],
    ["0.123", "too many decimals", "`scale: 3`"],
    ["1,234.567", "too many decimals"],
    ["10000000000000", "too many digits", "`precision: 16`"],
    ["1.23E+11", "scientific notation", "spreadsheet"],
    ["$12.50", "not a number", '`strip: "$"`'],
    ["#N/A", "not a number", "`nulls: ['#N/A']`"],
    ["9".repeat(1_000_000), "not a number", '…" is not a number'],
    ...each("not a number", "-", ".", "(12", "(-12)", "-12-", "1,23,4", "12 34", "1,234 567", "1.2.3", "0x10", "١٢"),
  ],
);
check({ ...money, scale: 3 }, { "1.000": ["1.000", "1"], "1234.567": ["1,234.567"] }, [
  ["1,234", "ambiguous number"],
  ["12,50", "wrong decimal mark", '`decimalMark: ","`'],
  ["1.234.567", "wrong decimal mark"],
]);
check({ ...money, decimalMark: "," }, { "1000.00": ["1.000", "1000,0"] }, each("wrong decimal mark", "12.50", "0.750"));
check({ ...money, decimalMark: "." }, { "1234.00": ["1,234"], "1.00": ["1.000"] }, each("wrong decimal mark", "12,50"));
check({ type: "decimal", scale: 2, precision: 2 }, { "0.99": ["0.99"] }, each("too many digits", "1"));
check({ type: "integer" }, { 12: ["12.0", "012", "12,00"], "-9223372036854775808": ["-9,223,372,036,854,775,808"] }, [
  ["9223372036854775808", "too many digits"],
  ["12.5", "not a whole number"],
  ["x", "not a number", "Write a whole number"],
  ["1.000", "ambiguous number"],
]);

check(
  { type: "date" },
  {
    "2009-07-01": [
      ...["2009-07-01", "20090701", "2009/07/01", "01-JUL-2009", "1 July 2009", "Jul 1, 2009", "01.07.2009"].flatMap(
        (date) => [date, `${date} 00:00`, `${date}T00:00:00.000`],
      ),
      ...[" 2009-7-1 ", "01JUL2009", "Jul  1 2009 12:00AM", "2009-07-01T00:00:00Z"],
    ],
    "0001-01-01": ["00010101"],
    "2000-02-29": ["2000-02-29"],
  },
  [
    ["03/04/2009", "needs a date format", "Add `format: dd/MM/yyyy` or `format: MM/dd/yyyy` to"],
    ["25/12/2009", "needs a date format", "Add `format: dd/MM/yyyy` to"],
    ["01-JUL-09", "needs a date format", "`format: dd-MMM-yy`"],
    ["39995", "a spreadsheet's day number", "2009-07-01"],
    ["0000-00-00", "no such date", "nulls"],
    ...each("no such date", "2009-02-31", "1900-02-29", "0000-01-01", "20091301"),
    ...each("has a time of day", "2009-07-01 00:01", "2009-07-01 12:00 PM", "2009-07-01 00:00:00.001"),
    ...each("not a date", "PUBLIC", "1 Juli 2009", "2009-07", "2009-07-0x"),
  ],
);
check({ type: "date", format: "dd/MM/yyyy" }, { "2009-04-03": ["03/04/2009", "3/4/2009", "03/04/2009 00:00:00"] }, [
  ["12/25/2009", "no such date", "`format: MM/dd/yyyy`"],
  ...each("not a date in the column's format", "2009-04-03", "03/04/09"),
]);
check({ type: "date", format: "d-MMM-yy" }, { "2049-07-01": ["1-JUL-49"], "1950-07-01": ["01-jul-50"] });
check({ type: "date", format: "ddMMyyyy" }, {}, each("not a date in the column's format", "1122009"));

check(
  { type: "timestamp" },
  {
    "2009-07-01 13:45:00": ["2009-07-01 13:45:00", "2009-07-01T13:45", "01.07.2009 1:45:00.000 pm"],
    "2009-07-01 00:00:00": ["2009-07-01", "2009-06-30 24:00:00", "30.06.2009 24:00", "2009-06-30T24:00:00.000"],
    "2009-07-01 13:45:00.120000": ["2009-07-01 13:45:00.12", "2009-07-01 13:45:00,1200000"],
  },
  [
    ["2009-07-01T13:45Z", "needs a zone", "`zone: UTC`"],
    ["2009-07-01 13:45:00.1234567", "finer than a microsecond", "`extraDigits: cut`"],
    ["9999-12-31 24:00", "no such date"],
    ["1246455900", "not a timestamp", "`format: epoch`"],
    ["1246455900000", "not a timestamp", "`format: epoch-ms`"],
    ...each(
      "no such time",
      "2009-07-01 24:00:01",
      "2009-07-01 24:01",
      "2009-07-01 24:00:00.1",
      "2009-07-01 23:59:60",
      "2009-07-01 13:00 PM",
    ),
  ],
);
check(
  { type: "timestamp", zone: "Europe/Warsaw" },
  {
    "2021-03-28 01:59:59": ["2021-03-28T00:59:59Z"],
    "2021-03-28 03:00:00": [
      "2021-03-28T01:00Z",
      "2021-03-28 06:30+05:30",
      "2021-03-27 20:00:00 -0500",
      "2021-03-27T24:00-01",
    ],
    "2021-03-28 02:30:00": ["2021-03-28 02:30"],
  },
  [...each("no such date", "9999-12-31T23:30Z"), ...each("no such time", "2021-01-01T00:00+25:00")],
);
check(
  { type: "timestamp", format: "MMMM d, yyyy 'at' h:mm:ss.SSS a" },
  { "2009-07-01 00:05:09.250000": ["July 1, 2009 at 12:05:09.250 AM"] },
);

check(
  { type: "decimal", scale: 6, precision: 30 },
  {
    "0.000025": ["2.5e-05", "25E-6", "2,5E-5", ".25e-4", "+2.50E−5"],
    "-98765432.100000": ["-9.87654321E7"],
    "120.000000": ["1.20E+2", "120e0"],
    "0.000000": ["0E-12", "0e+99", "-0.0E5"],
    "12345678901234567890.500000": ["1.23456789012345678905E19"],
  },
  [
    ...each("scientific notation", "1E3", "1.2E+2", "1e99999999999"),
    ...each("too many decimals", "1e-7", "1e-99999999999"),
    ...each("not a number", "e5", "1e", ".e1", "1,234.5e1", "1e1.5", "(1e0)"),
  ],
);
check({ ...money, decimalMark: "," }, { "0.15": ["1,5e-1", "15e-2"] }, each("wrong decimal mark", "1.5e-1"));
check(money, {}, [["0.30000000000000004", "too many decimals", "Correct it, or add `extraDigits: round`"]]);
check(
  { ...money, extraDigits: "round" },
  { "0.30": ["0.30000000000000004", "0.295", "2.99999e-1"], "-0.13": ["-0.125"], "0.00": ["-0.004", "1e-999"] },
  [...each("too many digits", "9999999999999.995"), ...each("ambiguous number", "1.234")],
);
check({ ...money, extraDigits: "cut" }, { "0.29": ["0.299"], "-1234.56": ["-1,234.5699"] });
check(
  { ...money, precision: 5, impliedDecimals: true },
  { "270.00": ["0000027000", "27000", "270.00", "270.", "2.70e2"], "-0.05": ["-5", "0005-"], "0.00": ["0000"] },
  each("too many digits", "100000"),
);

check({ type: "date", format: "dd/MM/yy", pivot: 1930 }, { "1930-01-02": ["02/01/30"], "2029-12-31": ["31/12/29"] });
check({ type: "date", format: "yyMMdd", pivot: 1900 }, { "1999-02-28": ["990228"] }, each("no such date", "000229"));
check({ type: "timestamp", extraDigits: "cut" }, { "2009-07-01 23:59:59.999999": ["2009-07-01 23:59:59.9999999"] });
check(
  { type: "timestamp", extraDigits: "round", zone: "Europe/Warsaw" },
  {
    "2009-07-01 10:00:00.000002": ["2009-07-01 10:00:00.0000015", "2009-07-01 10:00:00.000002499"],
    "2010-01-01 00:00:00": ["2009-12-31 23:59:59.9999995"],
    "2021-03-28 03:00:00": ["2021-03-28T00:59:59.9999999Z"],
    "9999-12-31 23:59:59.999999": ["9999-12-31 23:59:59.9999999"],
  },
);
check(
  { type: "timestamp", format: "epoch" },
  { "2001-09-09 01:46:40": ["1000000000", "1000000000.0"], "1969-12-31 23:59:59.750000": ["-0.25"] },
  [
    ["1000000000000", "not a timestamp in the column's format", "`format: epoch-ms`"],
    ["2001-09-09", "not a timestamp in the column's format", "seconds since 1970"],
    ["1.0000001", "finer than a microsecond"],
  ],
);
check(
  { type: "timestamp", format: "epoch-ms", zone: "Asia/Kolkata" },
  { "2001-09-09 07:16:40.007000": ["1000000000007"] },
  each("not a timestamp in the column's format", "9".repeat(19)),
);
check({ type: "date", format: "epoch" }, { "1970-01-03": ["172800"] }, each("has a time of day", "172801"));

check({ type: "boolean" }, { true: ["TRUE", "yes", "Y", "t", " 1"], false: ["False", "NO", "n", "F", "0"] }, [
  ["2", "not a boolean"],
]);
check({ type: "text", length: 3 }, { "😀😀😀": ["😀😀😀"], " 07": [" 07"] }, [["abcd", "too long", "`length: 4`"]]);

test.each(["dd/mm/yyyy", "DD-MON-YYYY", "dd/MM", "dMyyyy", "yyyy-MM-dd HH:MM", "yyyy-MM-dd hh:mm", "yyyyMMdd'T"])(
  "the format %s is a usage error",
  (format) => expect(() => valueParser({ type: "timestamp", format })).toThrow(UsageError),
);

test("an unknown zone is a usage error", () => {
  expect(() => valueParser({ type: "timestamp", zone: "Europe/Nowhere" })).toThrow(UsageError);
});

check(
  { type: "float" },
  {
    "1234.5": ["1234.50", "+1,234.5", "1 234.5", "1.2345e3", " 12345E-1 "],
    "-0.5": ["-.5", "(0.5)", "0.5-", "−5e−1"],
    "0": ["0", "-0.0", "0e400"],
    "123000000000": ["1.23E+11"],
    "0.30000000000000004": ["0.3000000000000000444"],
    "5e-324": ["4.9e-324"],
  },
  [
    ["1,234", "ambiguous number", "decimalMark"],
    ["52,2297", "wrong decimal mark", 'set `decimalMark: ","`'],
    ["1,5e3", "wrong decimal mark", "in a float"],
    ["NaN", "not a number", "nulls: ['NaN']"],
    ["-Infinity", "not a finite number", "nulls: ['-Infinity']"],
    ["1e309", "out of range"],
    ["1e-400", "out of range"],
    ["0x10", "not a number"],
  ],
);

check({ type: "float", decimalMark: "," }, { "1234.5": ["1234,5", "1.234,5", "1,2345e3"], "1234": ["1.234"] }, [
  ["12.5", "wrong decimal mark"],
]);

check(
  { type: "time" },
  {
    "13:45:00": ["13:45", "1:45 PM", "01:45:00pm", "13:45:00.000000000"],
    "00:05:09.250000": ["0:05:09,25", "12:05:09.25 AM"],
  },
  [
    ["24:00", "no such time", 'map: { "24:00": "00:00" }'],
    ["25:10:00", "no such time", "type: text"],
    ["13:45 PM", "no such time"],
    ["10:00:00Z", "has an offset"],
    ["10:00:00.1234567", "finer than a microsecond", "extraDigits"],
    ["134500", "not a time", "format: HHmmss"],
    ["0.5729", "not a time", "fraction of a day"],
    ["2009-07-01 13:45", "not a time", "type: timestamp"],
  ],
);

check({ type: "time", format: "HHmm" }, { "09:05:00": ["0905"] }, [["09:05", "not a time in the column's format"]]);

check(
  { type: "time", extraDigits: "round" },
  { "11:00:00": ["10:59:59.9999995"], "23:59:59.999999": ["23:59:59.9999999"] },
);

test.each(["yyyy-MM-dd HH:mm", "HH:MM", "epoch"])("%s is no format for a time", (format) => {
  expect(() => valueParser({ type: "time", format })).toThrow(UsageError);
});
