import fc from "fast-check";
import { expect, test } from "vitest";
import { escapedDialect, escapingOf } from "../../../src/format/escaped/dialect.js";
import { rowWriterFor } from "../../../src/format/escaped/write.js";
import { NeedsQuotes } from "../../../src/format/row-text.js";
import { dialectOf, isBlank, tokenFields, tokenText } from "../../../src/format/text/fields.js";
import { tokenStream } from "../../../src/format/text/token-stream.js";
import type { Dialect } from "../../../src/format/text/tokenizer.js";
import { propertyRuns } from "../../support/property.js";

async function tokenized(chunks: Buffer[], dialect: Dialect) {
  async function* source() {
    yield* chunks;
  }
  const records = [];
  for await (const tokens of tokenStream(source(), { dialect, firstLine: 1, recordBytes: 2 ** 20, keepBack: 1 })) {
    for (let record = 0; record < tokens.count; record++) {
      if (isBlank(tokens, record, dialect.delimiter)) continue;
      const fault = tokens.faults.get(record) ?? tokens.plain?.badEscapes.get(record)?.kind;
      const fields = fault ? null : tokenFields(tokens, record, dialect.quote);
      records.push({ line: tokens.lines[record], text: tokenText(tokens, record), fields, fault });
    }
  }
  return records;
}

const UNITS = [..."aNnt0é😎|~,¦\\\"' \t\r\n\x1a", "~|~", "\\N", "\r\n"];
const text = (maxLength: number, units = UNITS) => fc.string({ unit: fc.constantFrom(...units), maxLength });
const delimiters = fc.constantFrom("|", "\t", "||", "~|~", "¦", " | ", "|~", "~|~|~|~|");
const syntaxes = fc.constantFrom<Parameters<typeof escapingOf>[0]>(
  { quote: '"' },
  { quote: "'" },
  { quote: null },
  { quote: '"', escape: "\\" },
  { quote: "'", escape: "\\", escapeStyle: "text" },
  { quote: '"', escape: "\\", escapeStyle: "csv" },
  { quote: null, escape: "\\" },
);

test("what is written is read back", async () => {
  const rows = fc.array(fc.array(text(6), { minLength: 1, maxLength: 4 }), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(delimiters, syntaxes, rows, async (delimiter, syntax, rows) => {
      let written;
      try {
        written = rows.map(rowWriterFor(delimiter, syntax)).join("");
      } catch (error) {
        return void expect([error instanceof NeedsQuotes, syntax]).toEqual([true, { quote: null }]);
      }
      const read = await tokenized([Buffer.from(written)], dialectOf(delimiter, syntax.quote, escapingOf(syntax)));
      expect(read.map(({ fields }) => fields)).toEqual(rows);
    }),
    propertyRuns(1500),
  );
});

test("any text gives the same records wherever it is cut", async () => {
  await fc.assert(
    fc.asyncProperty(delimiters, syntaxes, text(30), fc.nat(), async (delimiter, syntax, content, cut) => {
      const dialect = escapedDialect(delimiter, syntax.quote, escapingOf(syntax));
      const bytes = Buffer.from(content);
      const at = cut % (bytes.length + 1);
      const whole = await tokenized([bytes], dialect);
      expect(await tokenized([bytes.subarray(0, at), bytes.subarray(at)], dialect)).toEqual(whole);
      const single = Array.from(bytes, (byte) => Buffer.of(byte));
      expect(await tokenized(single, dialect)).toEqual(whole);
    }),
    propertyRuns(1000),
  );
});

test("with no escape and a separator of one byte, it agrees with the ordinary tokenizer", async () => {
  const quotes = fc.constantFrom('"', "'", null);
  await fc.assert(
    fc.asyncProperty(fc.constantFrom("|", "\t"), quotes, text(30), async (delimiter, quote, content) => {
      const chunks = [Buffer.from(content)];
      const ordinary = await tokenized(chunks, dialectOf(delimiter, quote));
      expect(await tokenized(chunks, escapedDialect(delimiter, quote, undefined))).toEqual(ordinary);
    }),
    propertyRuns(1500),
  );
});
