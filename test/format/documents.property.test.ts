// Holds the JSON parser to JSON.parse, and both readers to what was written, wherever the pieces of text end.
import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { UTF8 } from "../../src/format/bytes/encoding.js";
import { surveyProblems } from "../../src/format/document/advice.js";
import { createBatcher } from "../../src/format/document/batches.js";
import { parseInSteps, readRows } from "../../src/format/document/rows.js";
import type { Listener, Source, Syntax } from "../../src/format/document/syntax.js";
import { JSON_SYNTAX } from "../../src/format/json/format.js";
import { fieldText } from "../../src/format/text/fields.js";
import { Unreadable } from "../../src/format/unreadable.js";
import { XML } from "../../src/format/xml/format.js";
import { parsePath, pathText } from "../../src/spec/document-path.js";
import { DEFAULT_LIMITS } from "../../src/spec/limits.js";
import { propertyRuns } from "../support/property.js";
import { petSpec } from "./reading.js";

const badBytes = { code: "encoding", column: null, message: "bad bytes" } as const;

function sourceOf(syntax: Syntax, text: string | Buffer, step: number): Source {
  const bytes = Buffer.from(text);
  const chunks = Array.from({ length: Math.ceil(bytes.length / step) }, (_, at) =>
    bytes.subarray(at * step, (at + 1) * step),
  );
  const settings = { encoding: UTF8, badBytes, firstLine: 1, limits: DEFAULT_LIMITS };
  return { syntax, bytes: Readable.from(chunks), top: bytes.toString(), ...settings };
}

/** The values at the top, with null for a broken line; or the fault. */
async function parsed(text: string, step: number, isNested: boolean): Promise<unknown[] | Unreadable> {
  const top: unknown[] = [];
  const open: [string | null, any][] = [];
  const put = (name: string | null, value: unknown) => {
    const parent = open.at(-1)?.[1] ?? top;
    if (name === null) parent.push(value);
    else Object.defineProperty(parent, name, { value, enumerable: true, configurable: true });
  };
  const listener: Listener = {
    open: (name, isList) => open.push([name, isList ? [] : {}]),
    value: (name, value, isNumber) => put(name, isNumber ? Number(value) : value),
    close: () => put(...open.pop()!),
    broken: () => ((open.length = 0), top.push(null)),
  };
  try {
    await Readable.from(parseInSteps(sourceOf(JSON_SYNTAX, text, step), listener, { isNested })).toArray();
    return top;
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}

/** As a listener hears of them. Undefined for text that is no JSON object or array. */
function expected(text: string): unknown {
  try {
    const value = JSON.parse(text, (_, each) => (each === null ? "" : typeof each === "boolean" ? `${each}` : each));
    return typeof value === "object" ? value : undefined;
  } catch {
    return undefined;
  }
}

const step = fc.integer({ min: 1, max: 60 });
const words = fc.string({
  unit: fc.oneof(fc.constantFrom(..."\"\\,<>&]; \n\t'é😀"), fc.string({ unit: "grapheme", maxLength: 1 })),
});
const object = fc.dictionary(words, fc.jsonValue({ maxDepth: 3, stringUnit: "grapheme" }), { maxKeys: 4 });
const edits = (marks: string[]) =>
  fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom("", ...marks)), { maxLength: 3 });
const JSON_MARKS = [...'{}[]",:\\/ \t0-+.eEu1x', "null", "true", "//", "/*", "\\u12", "\u00a0", "\v", "\f", "\u2028"];

function edited(text: string, changes: [number, number, string][]): string {
  const characters = [...text];
  for (const [at, length, mark] of changes) characters.splice(at % (characters.length + 1), length, mark);
  return characters.join("");
}

test("a document is taken exactly when JSON.parse takes it, with the same values", async () => {
  const layout = fc.constantFrom("", " ", "\t", "\r\n", "\r");
  const property = fc.asyncProperty(
    object,
    layout,
    edits([...JSON_MARKS, "\n"]),
    step,
    async (value, gap, changes, size) => {
      const text = edited(JSON.stringify(value, null, gap), changes);
      fc.pre(text.trim() !== "");
      const [found, wanted] = [await parsed(text, size, true), expected(text)];
      if (wanted === undefined) expect(found).toBeInstanceOf(Unreadable);
      else expect(JSON.stringify(found)).toBe(JSON.stringify([wanted]));
    },
  );
  await fc.assert(property, propertyRuns(400));
}, 0);

test("a line of JSON Lines is taken exactly when JSON.parse takes it, and spoils no other", async () => {
  const lines = fc.array(fc.tuple(object, edits(JSON_MARKS)), { maxLength: 5 });
  const property = fc.asyncProperty(lines, fc.constantFrom("\n", "\r\n", "\r"), step, async (values, ending, size) => {
    const texts = ["{}", ...values.map(([value, changes]) => edited(JSON.stringify(value), changes)), "{}"];
    const wanted = texts
      .filter((text) => /[^ \t]/.test(text))
      .map((text) => (/^\s*\{/.test(text) && expected(text)) || null);
    expect(JSON.stringify(await parsed(texts.join(ending), size, false))).toBe(JSON.stringify(wanted));
  });
  await fc.assert(property, propertyRuns(300));
}, 0);

const escaped = (text: string) => text.replace(/[&<>"\s]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const SPECS = {
  json: petSpec("format: json\nrecords: { path: pets.pet }", "{ ID: text, NAME: { type: text, path: a.b } }"),
  xml: petSpec("format: xml\nrecords: { path: pets/pet }", "{ ID: text, NAME: { type: text, path: a/b } }"),
};
const WRITERS = {
  json: (rows: string[][], gap: string) =>
    `{"pets":{"pet":[${rows.map(([id, b]) => JSON.stringify({ id, a: { b } })).join(`,${gap}`)}]}}`,
  xml: (rows: string[][], gap: string) =>
    `<pets xml:space="preserve">${rows.map(([id, b]) => `<pet id="${escaped(id!)}"><a><b>${escaped(b!)}</b></a></pet>`).join(gap)}</pets>`,
};

async function readAll(syntax: Syntax, text: string | Buffer, size: number) {
  const spec = SPECS[syntax.name];
  const { pieces, survey } = readRows(sourceOf(syntax, text, size), spec);
  const batchesOf = createBatcher({ spec, badBytes, described: 10 });
  const found = { rows: [] as string[][], lines: [] as number[], malformed: [] as unknown[] };
  try {
    for await (const piece of pieces) {
      for (const batch of batchesOf(piece)) {
        batch.lines.forEach((_, at) => found.rows.push([fieldText(batch, at, 0), fieldText(batch, at, 1)]));
        found.lines.push(...batch.lines);
        found.malformed.push(...batch.malformed.map(({ code, line }) => [code, line]));
      }
    }
    return { ...found, problems: surveyProblems(survey) };
  } catch (error) {
    if (error instanceof Unreadable) return null;
    throw error;
  }
}

const documents = fc.tuple(
  fc.constantFrom(JSON_SYNTAX, XML),
  fc.array(fc.tuple(words, words), { maxLength: 6 }),
  fc.constantFrom("", "\n", "\r\n\r\n"),
);

test("records read back as they were written, each with a line of its own, and never from a part", async () => {
  const property = fc.asyncProperty(documents, step, fc.nat(), async ([syntax, rows, gap], size, cut) => {
    const bytes = Buffer.from(WRITERS[syntax.name](rows, gap));
    const lines = rows.map((_, at) => 1 + at * (gap.length > 1 ? 2 : 1));
    expect(await readAll(syntax, bytes, size)).toEqual({ rows, lines, malformed: [], problems: [] });
    expect(await readAll(syntax, bytes.subarray(0, 1 + (cut % (bytes.length - 1))), size)).toBeNull();
  });
  await fc.assert(property, propertyRuns(200));
}, 0);

test("a damaged document gives one result, wherever its pieces end", async () => {
  const marks = [
    ...JSON_MARKS,
    ..."<>&;='\n\r",
    "<a>",
    "</a>",
    "<b/>",
    "<![CDATA[",
    "]]>",
    "<!--",
    "-->",
    "<pet>",
    "é",
  ];
  const property = fc.asyncProperty(documents, edits(marks), step, async ([syntax, rows, gap], changes, size) => {
    const text = edited(WRITERS[syntax.name](rows, gap), changes);
    expect(await readAll(syntax, text, size)).toEqual(await readAll(syntax, text, 2 ** 20));
  });
  await fc.assert(property, propertyRuns(300));
}, 0);

test("the path that is written for some keys is read as those keys", () => {
  const key = fc.string({ unit: fc.constantFrom(...'ab0.[]/ "') });
  const property = fc.property(fc.array(key, { minLength: 1 }), (names) => {
    expect(parsePath("json", pathText("json", names))).toEqual({ up: 0, steps: names.map((name) => ({ name })) });
  });
  fc.assert(property, propertyRuns(300));
}, 0);
