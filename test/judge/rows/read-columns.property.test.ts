import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { fieldText } from "../../../src/format/text/fields.js";
import { Cells, IN_BYTES } from "../../../src/judge/rows/cells.js";
import { columnRules, doubtChecks } from "../../../src/judge/rows/column-rules.js";
import { POINT } from "../../../src/judge/rows/plain-fields.js";
import { plainFloat } from "../../../src/judge/rows/plain-float.js";
import { columnsReader } from "../../../src/judge/rows/read-columns.js";
import { Refusal } from "../../../src/values/problem.js";
import { propertyRuns } from "../../support/property.js";
import { batchOf, cellsOf } from "../support.js";

const DATE = "2024-01-01";

const maybe = (...values: unknown[]) => fc.constantFrom(undefined, ...values);
const matching = (pattern: RegExp) => fc.stringMatching(pattern);
const numbers = fc.oneof(
  matching(/^-?[0-9]{0,4}[.,]?[0-9]{0,4}$/),
  matching(/^-?[09]{10,20}[.,]?[05]{0,18}$/),
  matching(/^[-+0-9., ]{0,6}$/),
  matching(/^[-J]?0{0,12}[09]{0,7}[{}EIRpy]$/),
  matching(/^[-+]?[019]{0,4}([.,][059]{3}){0,3}([.,][0459]{0,5})?-?$/),
  matching(/^-?0{0,3}(500|4|5|499|89)\.(0{12,19}[015]|9{12,19}[459])$/),
  matching(/^-?[0189]22337203685477580[6-9]0?(\.0{0,3})?$/),
  matching(/^-?[0-9]{0,9}\.[0-9]{0,20}$/),
);
const days = matching(/^(0000|0001|1900|2000|2023|2024)-(00|01|02|12|13)-(00|01|28|29|30|31|3x)$/);
const rarely = (value: unknown) => maybe(undefined, undefined, undefined, value);
const mostly = (right: string[], wrong: string[]) =>
  fc.oneof({ weight: 12, arbitrary: fc.constantFrom(...right) }, fc.constantFrom(...wrong));
/** Clocks in Warsaw went back on 2023-10-29, and were not a whole number of minutes from UTC in 0001. */
const PARTS: Record<string, fc.Arbitrary<string>> = {
  y: mostly(["2023", "2023", "2024", "0001", "9999"], ["0000", "23"]),
  M: mostly(["01", "02", "03", "10", "10", "12"], ["00", "13", "3", "003"]),
  d: mostly(["01", "28", "29", "29", "31"], ["00", "32", "1"]),
  h: mostly(["00", "01", "02", "12", "23"], ["24", "25", "1"]),
  m: mostly(["00", "30", "59"], ["60", "5"]),
  S: mostly(["5", "000", "120", "000010", "1234560", "1234565", "9999995", "000000499"], ["", "1234567890"]),
  a: mostly(["AM", "PM", "pm"], ["", "A", "XM"]),
  X: mostly(["", "", "Z", "+01", "-0330", "+02:00", "-18:00"], ["z", "UTC", "+19", "+01:60", "+1", "*01", "+01.00"]),
  _: mostly([" ", "T"], ["x", "  "]),
};

/** Texts in a format, now and then cut short or with a part that is wrong. */
function textsIn(format: string) {
  const pieces = format
    .replaceAll("'", "")
    .match(/(.)\1*/g)!
    .map((piece) => PARTS[{ H: "h", s: "m" }[piece[0]] ?? piece[0]] ?? mostly([piece, piece], [piece, piece, "", ","]));
  return fc
    .tuple(fc.tuple(...pieces), maybe(undefined, undefined, -1, -3, -5, -9))
    .map(([parts, end]: any) => parts.slice(0, end).join(""));
}

const KINDS = {
  integer: [
    fc.record({
      min: maybe("-5"),
      max: maybe("500", "9007199254740993"),
      extraDigits: maybe("cut"),
      decimalMark: maybe(".", ","),
    }),
    numbers,
  ],
  decimal: [
    fc
      .record({
        scale: fc.constantFrom(0, 1, 2, 3, 5, 15, 18),
        precision: fc.constantFrom(5, 15, 20, 38),
        min: maybe("0", "-5"),
        max: maybe("5"),
        impliedDecimals: maybe(true, false),
        extraDigits: maybe("round", "cut"),
        stored: maybe("zoned"),
        position: maybe({ start: 1, width: 40 }),
        decimalMark: maybe(".", ","),
      })
      .filter(({ scale, precision }) => scale < precision),
    numbers,
  ],
  float: [
    fc.record({ min: maybe("-5", "-1e+300"), max: maybe("0.1", "1e+300"), decimalMark: maybe(".", ",") }),
    fc.oneof(
      numbers,
      matching(/^-?1e-?(3|300|400)$/),
      matching(/^-?[0-9]{0,3}[.,]?[0-9]{0,20}[eE][-+]?[0-2]?[0-9x]?$/),
      matching(/^-?[0-9]{1,8}\.[0-9]{6,20}$/),
      matching(/^-?0{0,2}\.0{15}\.?[01]$/),
    ),
  ],
  time: [
    fc.record({
      format: maybe("HH:ss:mm", "HHmmss", "Hmm", "h:mm a", "HH:mm:ss.SSS", "HH:mmXXX"),
      min: rarely("02:00:00"),
      extraDigits: maybe("round", "cut"),
    }),
    ({ format }: any) => textsIn(format ?? "HH:mm:ss.SSSXXX"),
  ],
  text: [
    fc.record({ length: maybe(3), min: rarely("a"), default: rarely("b"), map: rarely([["a", "é"]]) }),
    matching(/^[ aé€"\tNA]{0,5}$/),
  ],
  date: [
    fc.record({ format: maybe("dd/MM/yyyy", "yyyyMMdd", "d.M.yyyy"), min: maybe("1950-01-01", "-75y") }),
    fc.oneof(
      days,
      days.map((day) => day.replaceAll("-", "")),
      days.map((day) => day.split("-").reverse().join("/")),
    ),
  ],
  timestamp: [
    fc.record({
      format: maybe(
        "M/d/yyyy h:mm:ss a",
        "dd.MM.yyyy HH:mm",
        "yyyyMMddHHmmss",
        "yyyy-MM-dd'T'HH:mm:ss.SSS XXX",
        "dd/MM/yyyy",
      ),
      zone: maybe("Europe/Warsaw", "America/St_Johns", "UTC"),
      extraDigits: maybe("round", "cut"),
      max: rarely("0d"),
    }),
    ({ format = "yyyy-MM-dd" }: any) => textsIn(/h/i.test(format) ? format : `${format}_HH:mm:ss.SSSXXX`),
  ],
  boolean: [fc.constant({}), matching(/^(0|1|Y|n|T|F|x|true|No)$/)],
};

const spelt = (texts: fc.Arbitrary<string>) =>
  fc
    .tuple(
      fc.oneof({ weight: 9, arbitrary: texts }, fc.constantFrom("", "NA", "0", '"N')),
      fc.boolean(),
      maybe(" ", "\t"),
    )
    .map(
      ([text, isQuoted, pad = ""]: any) =>
        pad + (isQuoted || /^\s*"/.test(text) ? `"${text.replaceAll('"', '""')}"` : text) + pad,
    );

/** A cell as it is hashed. Two spellings of one value would read alike, and still open a new version. */
function hashedForm(cells: Cells, row: number) {
  const [vector] = cells.vectors;
  return vector.numbers[row] === IN_BYTES ? cells.text(vector, row) : vector.numbers[row];
}

/** Each field comes twice, since the second time the reader may remember it. */
function expectAgreement(column: any, spec: any, once: string[]): void {
  const fields = [...once, ...once];
  const [batch, cells] = [batchOf(fields), new Cells([column])];
  const refused = new Set<number>();
  const repeated = columnsReader(spec, [0], DATE, cells)(batch, (row) => refused.add(row));
  const found = fields.map((field, row) => [
    field,
    refused.has(row),
    hashedForm(cells, row),
    repeated.find((time) => time.row === row)?.occurrence,
  ]);

  const heard: string[] = [];
  const rules = columnRules(spec, column, DATE, {
    ...doubtChecks(column, DATE),
    onRepeatedTime: (occurrence) => spec.key.length > 0 && heard.push(occurrence),
  });
  const expected = fields.map((field, row) => {
    const value = rules(fieldText(batch, row, 0));
    const [isRefused, occurrence] = [value instanceof Refusal, heard.pop()];
    return [
      field,
      isRefused,
      hashedForm(cellsOf([column], [[isRefused ? null : value]]), 0),
      isRefused ? undefined : occurrence,
    ];
  });
  expect(found).toEqual(expected);
}

test.each(Object.entries(KINDS))(
  "reading %s fields from bytes agrees with the column's rules",
  (type, [settings, texts]: any) => {
    const cases = settings.chain((more: any) =>
      fc.tuple(
        fc.constant(more),
        fc.array(spelt(typeof texts === "function" ? texts(more) : texts), { size: "medium" }),
      ),
    );
    fc.assert(
      fc.property(
        cases,
        fc.boolean(),
        fc.boolean(),
        fc.subarray(["NA", "0", " NA", '"N', '""N']),
        ([more, fields]: any, required, isKey, nulls) => {
          const column = { name: "A", sqlName: "a", type, aliases: [], required, ...more };
          expectAgreement(column, { key: isKey ? ["a"] : [], nulls, columns: [column] }, fields);
        },
      ),
      propertyRuns(300),
    );
  },
);

test("a long float is the nearest double, even beside the midpoint of two", () => {
  const cases = fc.tuple(
    fc.bigInt(2n ** 52n, 2n ** 53n - 1n),
    fc.integer({ min: -8, max: 70 }),
    fc.integer({ min: 16, max: 30 }),
    fc.bigInt(-1n, 1n),
  );
  fc.assert(
    fc.property(cases, ([mantissa, halvings, digits, nudge]) => {
      const midpoint =
        halvings < 0 ? (2n * mantissa + 1n) << BigInt(-halvings) : (2n * mantissa + 1n) * 5n ** BigInt(halvings);
      const dropped = Math.max(String(midpoint).length - digits, 0);
      const text = `${midpoint / 10n ** BigInt(dropped) + nudge}e${dropped - Math.max(halvings, 0)}`;
      const read = plainFloat(Buffer.from(text), 0, text.length, POINT);
      fc.pre(!Number.isNaN(read));
      expect(read, text).toBe(Number(text));
    }),
    propertyRuns(5000),
  );
});

test.each([
  [{ type: "decimal", precision: 26, scale: 18 }, "-122.419415500000010"],
  [{ type: "decimal", precision: 15, scale: 2 }, "1,234,567.50-"],
  [{ type: "decimal", precision: 15, scale: 6, extraDigits: "round" }, "0.999999912345678"],
  [{ type: "integer" }, "1234567890123456789"],
  [{ type: "float" }, "-0.12345678901234567e-3"],
  [{ type: "text", length: 6 }, '"Żół ""ć"'],
  [{ type: "timestamp", zone: "Asia/Kolkata" }, "2023-12-31T23:59:59.1230000Z"],
  [{ type: "timestamp", format: "M/d/yyyy h:mm:ss a" }, "1/5/2024 12:05:00 AM"],
  [{ type: "time" }, "9:30:00.25"],
])("%j reads %s without making a string of it", (rules, field) => {
  const column: any = { name: "A", sqlName: "a", aliases: [], ...rules };
  const [spec, cells]: any = [{ key: [], nulls: [], columns: [column] }, new Cells([column])];
  const put = vi.spyOn(cells, "put");
  columnsReader(spec, [0], DATE, cells)(batchOf([field]), () => {});
  expect(put).not.toHaveBeenCalled();
  expectAgreement(column, spec, [field]);
});
