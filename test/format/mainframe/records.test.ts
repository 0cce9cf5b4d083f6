import { execFileSync, spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { encodingOf } from "../../../src/format/bytes/encoding.js";
import { columnRules } from "../../../src/judge/rows/column-rules.js";
import { ebcdicCharacters } from "../../../src/spec/ebcdic.js";
import { Refusal } from "../../../src/values/problem.js";
import { propertyRuns } from "../../support/property.js";
import { petSpec, read } from "../reading.js";

const name = "pets-20260302.dat";
const specOf = (settings: string, columns?: string) =>
  petSpec(`manifest: { name: "pets-{date:yyyyMMdd}.dat" }\n${settings}`, columns);
const inPage = async (page: string, text: string) => (await encodingOf(Buffer.alloc(0), page)).encode(text);
const hasIconv = spawnSync("iconv", ["-f", "IBM1140", "-t", "utf-8"], { input: "" }).status === 0;

// glibc's 278, 285 and 871 each differ by a pair from IBM's, and from its own 1143, 1146 and 1149.
const PAGES = [
  37,
  273,
  277,
  280,
  284,
  297,
  500,
  870,
  1025,
  1026,
  1047,
  ...Array.from({ length: 10 }, (_, n) => 1140 + n),
];

test.skipIf(!hasIconv).each(PAGES)("code page %d is iconv's", (number) => {
  const input = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const page = `IBM${String(number).padStart(3, "0")}`;
  const expected = execFileSync("iconv", ["-f", page, "-t", "utf-8"], { input }).toString();
  expect(ebcdicCharacters(`cp${number}`)).toBe(expected.replace("\x85", "\n"));
});

test.each(["15", "25", "0d25"])("EBCDIC text whose lines end in %s is read, with its manifest", async (end) => {
  const lines = ["PET|20260302|2", "ID|NAME", "1|Müller", "2|€"];
  const bytes = await Promise.all(lines.map((line) => inPage("IBM-1141", line)));
  const content = Buffer.concat(bytes.flatMap((line) => [line, Buffer.from(end, "hex")]));
  const { rows, problems } = await read(content, { spec: petSpec("encoding: IBM-1141") });
  expect([rows.map(String), problems]).toEqual([["1,Müller", "2,€"], []]);
});

test("a manifest line in ASCII may lie above EBCDIC records", async () => {
  const spec = petSpec(
    "encoding: cp037\nrecordLength: 4",
    "{ ID: { type: text, width: 1 }, NAME: { type: text, width: 3 } }",
  );
  const content = Buffer.concat([Buffer.from("PET|20260302|2\n"), await inPage("cp037", "1Rex2Tom")]);
  expect(await read(content, { spec })).toMatchObject({ lines: [1, 2], problems: [], malformed: [] });
});

test("places count bytes, low values pad, and a record of zeros is refused", async () => {
  const spec = specOf("recordLength: 6", "{ NAME: { type: text, width: 4 }, ID: { type: text, width: 2 } }");
  const { rows, malformed } = await read("Zoë01a\0\0\x0002\0\0\0\0\0\0", { spec, name });
  expect(rows.map(String)).toEqual(["Zoë,01", "a,02"]);
  expect(malformed).toMatchObject([{ line: 3, message: expect.stringContaining("zero") }]);
});

test("a first number that looks like a byte-order mark is a number", async () => {
  const spec = specOf("recordLength: 2", "{ ID: { type: integer, stored: binary, width: 2 } }");
  expect((await read(Buffer.from("fffe0000", "hex"), { spec, name })).rows).toEqual([["-2"], ["0"]]);
});

test("records without line ends are told of recordLength, before filler", async () => {
  const spec = specOf("header: false", "{ ID: { type: text, width: 2 } }");
  expect((await read("010203", { spec, name })).malformed[0]!.message).toMatch(/recordLength.*filler/);
});

test.each([
  ["000103E", 1035n],
  ["000025}", -250n],
  ["000025p", -250n],
  ["J00025", -100025n],
  ["00025ü", -250n],
  ["0000250-", -250n],
  ["-2.50", -250n],
  ["1E5", "not a zoned number"],
  ["10 3E", "not a zoned number"],
])("zoned text %s is %s", (text, value) => {
  const spec = petSpec("", "{ ID: { type: decimal, scale: 2, stored: zoned } }");
  const found = columnRules(spec, spec.columns[0]!, "2026-03-02")(text);
  expect(found instanceof Refusal ? found.cause : found).toBe(value);
});

test.each([
  ["", "{ ID: { type: integer, stored: packed, width: 2 } }", /Add the file's recordLength/],
  ["recordLength: 4", "{ ID: text }", /needs a width/],
  ["recordLength: 4", "{ ID: { type: text, width: 5 } }", /ends at byte 5/],
  ["recordLength: 9", "{ ID: { type: integer, stored: binary, width: 9 } }", /at most 8 bytes/],
  ["recordLength: 4", "{ ID: { type: text, stored: packed, width: 2 } }", /stored is only for/],
  ["recordLength: 4\nencoding: utf-16le", "{ ID: { type: text, width: 2 } }", /cannot be used/],
])("a spec with [%s] and %s is refused", (settings, columns, message) =>
  expect(() => petSpec(settings, columns)).toThrow(message),
);

const layouts = fc.record({
  stored: fc.constantFrom("zoned", "packed", "binary"),
  width: fc.integer({ min: 1, max: 8 }),
  scale: fc.nat(4),
  encoding: fc.constantFrom("utf-8", "cp037", "cp273", "windows-1252"),
});

/** What the bytes mean, worked out from their hex. Undefined where this says nothing. */
function meaningOf(bytes: Buffer, stored: string, isEbcdic: boolean): bigint | null | "refused" | undefined {
  const hex = bytes.toString("hex");
  if (stored === "binary") return BigInt.asIntN(8 * bytes.length, BigInt(`0x${hex}`));
  if (/^(00)+$/.test(hex) || (isEbcdic ? /^(40)+$/ : /^(20)+$/).test(hex)) return null;
  if (stored === "packed")
    return /^\d+[a-f]$/.test(hex) ? BigInt(hex.slice(0, -1)) * (/[bd]$/.test(hex) ? -1n : 1n) : "refused";
  if (!(isEbcdic ? /^(f\d)*[cdf]\d$/ : /^(3\d)*[37]\d$/).test(hex)) return undefined;
  return BigInt(hex.replace(/.(.)/g, "$1")) * (/[d7].$/.test(hex) ? -1n : 1n);
}

test("any bytes give the number that they hold, or are refused", async () => {
  const byte = fc.oneof(
    fc.nat(255),
    fc.tuple(fc.constantFrom(0, 1, 3, 3, 4, 7, 9, 12, 13, 15, 15), fc.nat(15)).map(([high, low]) => 16 * high + low),
  );
  const records = fc.array(fc.array(byte, { minLength: 8, maxLength: 8 }), { minLength: 1, maxLength: 60 });
  await fc.assert(
    fc.asyncProperty(layouts, records, async ({ stored, width, scale, encoding }, fields) => {
      const column = `{ type: decimal, precision: 30, scale: ${scale}, stored: ${stored}, width: ${width} }`;
      const columns = `{ TAG: { type: text, width: 1 }, ID: ${column}, REST: { type: integer, stored: binary, width: 1 } }`;
      const spec = specOf(`recordLength: ${width + 2}\nencoding: ${encoding}`, columns);
      const tag = await inPage(encoding, "T");
      const numbers = fields.map((field) => Buffer.from(field.slice(0, width)));
      const content = Buffer.concat(numbers.flatMap((number) => [tag, number, Buffer.of(1)]));
      const { rows, malformed } = await read(content, { spec, name });
      expect([rows.length, malformed]).toEqual([numbers.length, []]);
      const rules = columnRules(spec, spec.columns[1]!, "2026-03-02");
      numbers.forEach((number, at) => {
        const value = rules(rows[at]![1]!);
        const meant = meaningOf(number, stored, encoding.startsWith("cp"));
        if (meant !== undefined) expect(value instanceof Refusal ? "refused" : value).toBe(meant);
        expect(rows[at]![2]).toBe("1");
      });
    }),
    propertyRuns(150),
  );
});
