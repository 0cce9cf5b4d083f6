import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { shortestReal } from "../../../src/values/real.js";
import { homeWith } from "../../spec/home.js";
import { duckDb, hasDuckDb } from "../../support/duckdb.js";
import { propertyRuns } from "../../support/property.js";
import { lowerThresholds } from "../../support/thresholds.js";
import { type Column, integers, parquetOf, readParquet, specWith, text } from "./support.js";

async function valuesOf(column: Column, settings: string, more = "") {
  const { rows, problems } = await readParquet(parquetOf({ A: column }), specWith(`A: { ${settings} }`, more));
  expect(problems).toEqual([]);
  return rows.flat();
}

const doubles = (...data: number[]): Column => ({ type: "DOUBLE", data });
const days = (...data: number[]): Column => ({ type: "INT32", converted_type: "DATE", data });
const cents = (...data: bigint[]): Column => ({
  type: "INT64",
  converted_type: "DECIMAL",
  precision: 18,
  scale: 3,
  data,
});
const ticks = (type: "TIME" | "TIMESTAMP", unit: any, isAdjustedToUTC: boolean, ...data: bigint[]): Column => ({
  type: "INT64",
  logical_type: { type, unit, isAdjustedToUTC },
  data,
});

test.each<[string, Column, string, (string | null)[], string?]>([
  ["a date's format", days(20_455, -20_000), "type: date, format: yy-dd-MM", ["2026-01-02", "1915-03-31"]],
  ["a time's format", ticks("TIME", "MICROS", false, 61_000_001n), "type: time, format: HHmm", ["00:01:01.000001"]],
  [
    "an epoch format",
    ticks("TIMESTAMP", "MILLIS", false, -1n),
    "type: timestamp, format: epoch",
    ["1969-12-31 23:59:59.999000"],
  ],
  ["a decimal mark", cents(1500n, -20n), "type: decimal, scale: 2", ["1.50", "-0.02"], 'decimalMark: ","'],
  ["the lack of one", cents(1500n), "type: decimal, scale: 2", ["1.50"]],
  ["implied decimals", doubles(12), "type: decimal, scale: 2, impliedDecimals: true", ["12.00"]],
  ["strip", doubles(-1.5), 'type: float, strip: "-."', ["-1.5"]],
  ["nulls", doubles(0, NaN, Infinity), "type: float", ["0", null, "!not a finite number"], 'nulls: ["0", NaN]'],
  ["an encoding", text("Müller"), "type: text", ["Müller"], "encoding: windows-1252"],
])("a typed value is not misread through %s", async (_, column, settings, values, more) => {
  expect(await valuesOf(column, settings, more)).toEqual(values);
});

test.each<[string, Column, string, (string | null)[], string?]>([
  ["text", text("1,5", "NA"), "type: float", ["1.5", null], 'decimalMark: ","\nnulls: [NA]'],
  [
    "a date that comes as a number",
    integers(31_012_027, 0),
    "type: date, format: ddMMyyyy",
    ["2027-01-31", null],
    'nulls: ["0"]',
  ],
  ["cents", integers(1035), "type: decimal, scale: 2, impliedDecimals: true", ["10.35"]],
  ["a code", integers(-999, 1), 'type: integer, map: { "-999": null }', [null, "1"]],
])("a column's settings do apply to %s", async (_, column, settings, values, more) => {
  expect(await valuesOf(column, settings, more)).toEqual(values);
});

test("an instant is kept in UTC or in its column's zone, and a wall-clock time stays as it is", async () => {
  const noon = 1_782_907_200_000n;
  const read = (isInstant: boolean, settings: string) =>
    valuesOf(ticks("TIMESTAMP", "MILLIS", isInstant, noon), settings);
  expect(await read(true, "type: timestamp")).toEqual(["2026-07-01 12:00:00"]);
  expect(await read(true, "type: timestamp, zone: Europe/Warsaw")).toEqual(["2026-07-01 14:00:00"]);
  expect(await read(false, "type: timestamp, zone: Europe/Warsaw")).toEqual(["2026-07-01 12:00:00"]);
  expect(await read(true, "type: text")).toEqual(["2026-07-01 12:00:00Z"]);
});

test("what a column cannot hold is refused, and never rounded or made up", async () => {
  const nanoseconds = ticks("TIMESTAMP", "NANOS", false, 1_782_907_200_123_456_789n, -1000n);
  expect(await valuesOf(nanoseconds, "type: timestamp")).toEqual([
    "!finer than a microsecond",
    "1969-12-31 23:59:59.999999",
  ]);
  expect((await valuesOf(nanoseconds, "type: text"))[0]).toBe("2026-07-01 12:00:00.123456789");
  expect(await valuesOf(doubles(3, 0.5, 2 ** 60), "type: integer")).toEqual([
    "3",
    "!not a whole number",
    "!scientific notation",
  ]);
  expect(await valuesOf(days(2 ** 31 - 1, -800_000, -719_162), "type: date")).toEqual([
    "!no such date",
    "!no such date",
    "0001-01-01",
  ]);
});

test("INT96 is a Julian day and the nanoseconds of it", async () => {
  const value = Buffer.alloc(12);
  value.writeBigInt64LE(86_399_999_999_000n);
  value.writeInt32LE(5_373_484, 8);
  const column: Column = {
    type: "FIXED_LEN_BYTE_ARRAY",
    type_length: 12,
    data: [new Uint8Array(value)],
    encoding: "PLAIN",
  };
  const bytes = parquetOf({ A: column });
  // The writer has no INT96, whose pages are the same. Its type is 3, and that of fixed bytes is 7.
  bytes[bytes.lastIndexOf(Buffer.of(0x15, 2 * 7, 0x15, 2 * 12)) + 1] = 2 * 3;
  expect((await readParquet(bytes, specWith("A: timestamp"))).rows).toEqual([["9999-12-31 23:59:59.999999"]]);
});

test("a single-precision number has its shortest digits", () => {
  fc.assert(
    fc.property(
      fc.oneof(
        fc.float({ noNaN: true }),
        fc.integer().map((n) => Math.fround(n / 1000)),
      ),
      (real) => {
        const digits = [1, 2, 3, 4, 5, 6, 7, 8, 9].find((n) => Math.fround(Number(real.toPrecision(n))) === real)!;
        expect(shortestReal(real) + 0).toBe(Number(real.toPrecision(digits)) + 0);
      },
    ),
    propertyRuns(3000),
  );
});

test("any rows come back, in any encoding, pages and row groups, with or without a temporary file", async () => {
  const spec = specWith("A: text, B: integer, C: float, D: { type: decimal, precision: 38, scale: 0 }, E: boolean");
  const row = fc.tuple(
    fc.option(fc.oneof(fc.string({ unit: "grapheme", minLength: 1 }), fc.constantFrom(" a,", '"', "\r\n", "A"))),
    fc.option(fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-9n, 9n))),
    fc.option(
      fc.oneof(
        fc.double({ noNaN: true, noDefaultInfinity: true }),
        fc.integer().map((n) => n / 1e4),
      ),
    ),
    fc.option(fc.oneof(fc.bigInt(1n - 10n ** 38n, 10n ** 38n - 1n), fc.bigInt(-(2n ** 54n), 2n ** 54n))),
    fc.option(fc.boolean()),
  );
  const encodings = fc.tuple(
    fc.constantFrom<any>("PLAIN", "RLE_DICTIONARY", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"),
    fc.constantFrom<any>("PLAIN", "RLE_DICTIONARY", "BYTE_STREAM_SPLIT"),
    fc.constantFrom<any>("PLAIN", "RLE"),
  );
  const sizes = fc.record({
    rowGroupSize: fc.integer({ min: 1, max: 60 }),
    pageSize: fc.integer({ min: 20, max: 500 }),
  });
  const property = fc.asyncProperty(
    fc.array(row, { size: "medium" }),
    encodings,
    sizes,
    async (rows, [a, b, e], options) => {
      const data = (at: number) => rows.map((each) => each[at]);
      const wide = {
        type: "FIXED_LEN_BYTE_ARRAY",
        type_length: 16,
        converted_type: "DECIMAL",
        precision: 38,
        scale: 0,
      } as const;
      const columns: Record<string, Column> = {
        A: { ...text(...data(0)), encoding: a },
        B: { type: "INT64", data: data(1), encoding: b },
        C: { type: "DOUBLE", data: data(2), encoding: b },
        D: { ...wide, data: data(3) },
        E: { type: "BOOLEAN", data: data(4), encoding: e },
      };
      const read = await readParquet(parquetOf(columns, options), spec);
      expect(read).toMatchObject({ problems: [], cutShort: null, records: rows.length });
      expect(read.rows).toEqual(rows.map((each) => each.map((value) => (value === null ? null : String(value)))));
    },
  );
  await fc.assert(property, propertyRuns(60));
  lowerThresholds();
  await fc.assert(property, propertyRuns(30));
});

describe.skipIf(!hasDuckDb)("what DuckDB writes", () => {
  const COLUMNS: [spec: string, value: string][] = [
    ["integer", "(i * 7919 % 256 - 128)::tinyint"],
    ["integer", "(hash(i) % 4294967296)::uinteger"],
    ["integer", "(hash(i)::hugeint - 9223372036854775808)::bigint"],
    ["{ type: decimal, scale: 0, precision: 20 }", "hash(i)"],
    ["{ type: decimal, scale: 2 }", "((i - 1500) * 0.01)::decimal(9, 2)"],
    ["{ type: decimal, scale: 4, precision: 18 }", "((i - 1500) * 33333333333.3333)::decimal(18, 4)"],
    ["{ type: decimal, scale: 10, precision: 38 }", "(hash(i)::decimal(30, 0) * -1.0000000007)::decimal(38, 10)"],
    ["date", "date '0001-01-01' + (i * 1217)::int"],
    ["time", "time '00:00:00.000001' + to_microseconds(i * 28799990)"],
    ["timestamp", "timestamp '0001-01-01 00:00:00.000001' + to_microseconds(i * 105000000000010)"],
    ["timestamp", "(timestamp '1700-01-01 00:00:00.000001' + to_microseconds(i * 5000000000010))::timestamp_ns"],
    ["boolean", "i % 3 = 0"],
    ["text", "md5(i::text)::uuid"],
    ["text", "['Zoë', ' a,\"b\"', chr(10)][i % 3 + 1] || i % 50"],
    ["text", "repeat(md5(i::text), i % 9 + 1)"],
  ];

  test.each(["uncompressed", "snappy", "gzip, parquet_version v2", "zstd, parquet_version v2", "brotli", "lz4_raw"])(
    "is read as it reads it, under %s",
    async (options) => {
      const path = join(homeWith({}), "t.parquet");
      const values = COLUMNS.map(([, value], at) => `if(i % 17 = ${at}, null, ${value}) as c${at}`);
      const expected = duckDb(`
        copy (select ${values} from range(3000) r (i)) to '${path}' (compression ${options}, row_group_size 2048);
        select columns(*)::text from '${path}'`);
      const spec = specWith(COLUMNS.map(([type], at) => `c${at}: ${type}`).join(", "));
      const { rows, problems } = await readParquet(readFileSync(path), spec);
      expect(problems).toEqual([]);
      expect(rows).toHaveLength(3000);
      expect(rows).toEqual(expected.map(Object.values));
    },
  );
});
