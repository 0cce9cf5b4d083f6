import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dialectOf, isBlank, tokenFields, widthOf } from "../../../src/format/text/fields.js";
import { tokenStream } from "../../../src/format/text/token-stream.js";
import { tokenize } from "../../../src/format/text/tokenizer.js";
import { propertyRuns } from "../../support/property.js";

const LINE_ENDS = ["\r\n", "\n", "\r"];
const delimiters = fc.constantFrom("|", ",", ";", "\t");
const textOf = (units: string[], maxLength: number) => fc.string({ unit: fc.constantFrom(...units), maxLength });
const LETTERS = ["a", "Z", "0", "é", "€", "😎", "\x0b", "\x0e", "#", "{", "}", "'"];

async function tokenized(chunks: Buffer[], delimiter: string, quote: string | null = '"', keepBack = 0) {
  const dialect = dialectOf(delimiter, quote);
  async function* source() {
    yield* chunks;
  }
  const records = [];
  for await (const tokens of tokenStream(source(), { dialect, firstLine: 1, recordBytes: 2 ** 20, keepBack })) {
    for (let record = 0; record < tokens.count; record++) {
      if (isBlank(tokens, record, dialect.delimiter)) continue;
      const fields = tokenFields(tokens, record, dialect.quote);
      records.push({ line: tokens.lines[record], fields, fault: tokens.faults.get(record) });
    }
  }
  return records;
}

/** Whole, in two at every place, and a byte at a time. */
function everyCut(text: string): Buffer[][] {
  const bytes = Buffer.from(text);
  const inTwo = Array.from(bytes, (_, at) => [bytes.subarray(0, at), bytes.subarray(at)]);
  return [[bytes], ...inTwo, Array.from(bytes, (byte) => Buffer.of(byte))];
}

const wellFormed = delimiters.chain((delimiter) => {
  const bare = textOf(LETTERS, 9);
  const innerQuote = bare.map((text) => `x"${text}`);
  const quoted = textOf([...LETTERS, delimiter, '""', " ", ...LINE_ENDS], 9).map((text) => `"${text}"`);
  const record = fc.array(fc.oneof(bare, quoted, innerQuote), { minLength: 1, maxLength: 4 });
  const lines = fc.array(fc.tuple(record, fc.constantFrom(...LINE_ENDS)), { maxLength: 4 });
  return fc.record({ delimiter: fc.constant(delimiter), lines, finalBreak: fc.boolean() });
});

test("well-formed text gives csv-parse's records and an editor's line numbers, wherever it is cut", async () => {
  await fc.assert(
    fc.asyncProperty(wellFormed, async ({ delimiter, lines, finalBreak }) => {
      let text = "";
      const starts: number[] = [];
      lines.forEach(([fields, ending], at) => {
        if (fields.some(Boolean)) starts.push(text.split(/\r\n|\r|\n/).length);
        text += fields.join(delimiter) + (finalBreak || at < lines.length - 1 ? ending : "");
      });
      const options = {
        delimiter,
        record_delimiter: LINE_ENDS,
        relax_column_count: true,
        relax_quotes: true,
        raw: true,
      };
      const expected = (parse(text, options) as { record: string[]; raw: string }[])
        .filter(({ record, raw }) => record.some(Boolean) || raw.includes('"'))
        .map(({ record }, at) => ({ line: starts[at], fields: record, fault: undefined }));
      for (const chunks of everyCut(text)) expect(await tokenized(chunks, delimiter)).toEqual(expected);
    }),
    propertyRuns(200),
  );
});

const anyText = textOf(['"', '"', ",", ",", "a", "bcd", "é", " ", "\t", "\r", "\n", "\x1a"], 24);

test("any text gives the same records and faults wherever it is cut", async () => {
  await fc.assert(
    fc.asyncProperty(anyText, fc.constantFrom(",", "\t"), fc.nat(2), async (text, delimiter, keepBack) => {
      const whole = await tokenized([Buffer.from(text)], delimiter);
      for (const chunks of everyCut(text)) expect(await tokenized(chunks, delimiter, '"', keepBack)).toEqual(whole);
    }),
    propertyRuns(400),
  );
});

test("a quote is at fault exactly where csv-parse finds it unclosed or followed by text", async () => {
  await fc.assert(
    fc.asyncProperty(textOf(['"', '"', ",", "a", "bcd", "\r", "\n"], 16), async (text) => {
      const [fault] = (await tokenized([Buffer.from(text)], ",")).flatMap((record) => record.fault?.kind ?? []);
      let code: string | undefined;
      try {
        parse(text, { record_delimiter: LINE_ENDS, relax_column_count: true });
      } catch (error) {
        code = (error as { code: string }).code;
      }
      // Here the two differ on purpose: a quote inside an unquoted field is an ordinary character.
      fc.pre(code !== "INVALID_OPENING_QUOTE");
      if (code === "CSV_QUOTE_NOT_CLOSED") expect(fault).toBe("unclosed");
      else expect(fault !== undefined).toBe(code !== undefined);
    }),
    propertyRuns(1000),
  );
});

test("with no quote, a record is a line split at its separators", async () => {
  await fc.assert(
    fc.asyncProperty(textOf(['"', ",", "a", "bcd", "é", " ", "\r", "\n"], 30), async (text) => {
      const expected = text.split(/\r\n|\r|\n/).map((line) => line.split(",").map((field) => field.trim()));
      const records = await tokenized([Buffer.from(text)], ",", null);
      expect(records.map(({ fields }) => fields)).toEqual(expected.filter((fields) => fields.some(Boolean)));
    }),
    propertyRuns(500),
  );
});

test.each([
  ["blank lines", "\n", 0],
  ["empty fields", `a${"|".repeat(99)}\n`, 100],
  ["quoted fields", `${'""|'.repeat(40)}"\n"\n`, 41],
])("a chunk of %s with more bounds than usual is read whole", async (_, record, width) => {
  const count = Math.ceil(2_000_000 / record.length);
  const tokens = tokenize(Buffer.from(record.repeat(count)), dialectOf("|", '"'), 1, true);
  expect([tokens.count, tokens.faults.size]).toEqual([count, 0]);
  expect(tokenFields(tokens, count - 1, 0x22)).toEqual(tokenFields(tokens, 0, 0x22));
  expect(widthOf(tokens, count - 1)).toBe(Math.max(1, width));
});
