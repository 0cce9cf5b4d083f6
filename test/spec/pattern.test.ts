import fc from "fast-check";
import { expect, test } from "vitest";
import { patternOf } from "../../src/spec/pattern.js";
import { boundedMatcher } from "../../src/spec/patterns/bounded.js";
import { longestQuickValue } from "../../src/spec/patterns/cost.js";
import { linearMatcher } from "../../src/spec/patterns/linear.js";
import { parsePattern } from "../../src/spec/patterns/syntax.js";
import { propertyRuns } from "../support/property.js";

test.each([
  ["a|b", "a", "ab"],
  ["^[A-Z]{2}$", "PL", "PL\n"],
  ["\\p{Lu}.", "Ł😀", "ł😀"],
  ["\\d\\-\\d\\_[a\\-c]", "1-2_-", "1-2_b"],
  ["\\\\-", "\\-", "-"],
])("%s takes %j and not %j", (pattern, good, bad) => {
  expect([good, bad].map(patternOf(pattern).test)).toEqual([true, false]);
});

test.each([
  ["([A-Za-z]+ ?)+", "Wolfeschlegelsteinhausen ".repeat(20), "."],
  ["(\\p{L}+\\s?)*", "Żółć\u00a0𝒜".repeat(2000), "1"],
  ["(a|a)*", "a".repeat(100), "b"],
  ["(\\d*)*\\b", "1".repeat(100), "x"],
  [".*,.*,.*,.*,.*,.*", ",".repeat(50_000), "\r"],
  ["(x?){40}x{40}", "x".repeat(40), "y"],
])("%s, on which backtracking would never end, gives its answer", (pattern, good, end) => {
  expect([good, good + end].map(patternOf(pattern).test)).toEqual([true, false]);
});

test.each(["(?!x)([a-z]+ ?)+", "([a-z]+)+\\1", "[a-z.]*(?<!^\\d([a-z.]+)+)", "([a-z]{1,2000}){1,2000}"])(
  "%s, which RE2 cannot take, gives up where it would never end",
  (pattern) => {
    expect(["aa", "a1", `${"a".repeat(200)}.`].map(patternOf(pattern).test)).toEqual([true, false, undefined]);
  },
);

test("a long value is no reason to give up", () => {
  const matches = patternOf("(?:(?!--).)*").test;
  expect(["-a".repeat(150_000), `${"-a".repeat(150_000)}--`].map(matches)).toEqual([true, false]);
});

test.each([
  "[A-Z]{2}\\d{2}[A-Z0-9]{11,30}",
  "[^@\\s]+@[^@\\s]+\\.[a-z]{2,}",
  "\\p{L}+(?:[ '-]\\p{L}+)*",
  "(?!000|666)\\d{3}-\\d\\d-\\d{4}",
  "(?=.*\\d)(?=.*[a-z]).{8,}",
  "(?!.*--)[a-z0-9]+(-[a-z0-9]+)*",
  "(\\+\\d{1,3} ?)?(\\(\\d+\\)|\\d+)([ -]\\d+)*",
  "(['\"]).*\\1",
  "(\\d{1,3}\\.){3}\\d{1,3}",
])("%s is left to JavaScript for values of an ordinary length", (pattern) => {
  expect(longestQuickValue(parsePattern(pattern).root)).toBeGreaterThanOrEqual(40);
});

const CHARACTERS = ["a", "b", ".", "[^a]", "\\s", "\\p{L}", "[\\]b]", "😀", "\\uD83D\\uDE00", "\\x61", "[]"];
const QUANTIFIERS = ["*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,}"];

function patterns(characters: string[], groups: string[], more: string[]) {
  return fc.letrec<{ part: string }>((tie) => ({
    part: fc.oneof(
      { maxDepth: 4, depthSize: "large" },
      fc.constantFrom(...characters, ...characters, "", "^", "$", "\\b", ...more),
      fc.array(tie("part"), { minLength: 2, maxLength: 3 }).map((parts) => parts.join("")),
      fc.tuple(tie("part"), tie("part")).map(([a, b]) => `(?:${a}|${b})`),
      fc.tuple(tie("part"), fc.constantFrom(...QUANTIFIERS)).map(([part, times]) => `(${part})${times}`),
      fc.tuple(fc.constantFrom(...groups), tie("part")).map(([type, part]) => `(${type}${part})`),
    ),
  })).part;
}

const texts = (...units: string[]) =>
  fc.array(fc.string({ unit: fc.constantFrom(...units), maxLength: 5 }), { minLength: 30, maxLength: 30 });
const nativeOf = (source: string) => (text: string) => new RegExp(`^(?:${source})$`, "u").test(text);
const anyTexts = texts("a", "a", "b", "😀", "\u00a0", "\r", "é");

test("RE2 agrees with JavaScript", () => {
  fc.assert(
    fc.property(patterns(CHARACTERS, ["", "?:"], []), anyTexts, (source, values) => {
      expect(values.map(linearMatcher(parsePattern(source).root)!)).toEqual(values.map(nativeOf(source)));
    }),
    propertyRuns(20),
  );
});

test("the bounded matcher agrees with JavaScript", () => {
  const part = patterns([...CHARACTERS, "a", "a", "."], ["", "?=", "?!", "?<=", "?<!"], ["\\1", "\\k<n>", "\\B"]);
  const sources = fc.tuple(part, part, part).map(([a, b, c]) => `${a}(?<n>${b})${c}.?`);
  fc.assert(
    fc.property(sources, texts("a", "a", "b", "😀"), (source, values) => {
      const answers = values.map(boundedMatcher(parsePattern(source)));
      fc.pre(!answers.includes(undefined));
      expect(answers).toEqual(values.map(nativeOf(source)));
    }),
    propertyRuns(1000),
  );
});

test("a value that is taken to be quick does take few steps", () => {
  const unit = fc.constantFrom("a", "ab", "aab", "b");
  fc.assert(
    fc.property(patterns(["a", "b", "[ab]"], ["", "?=", "?!", "?<="], []), unit, (source, unit) => {
      const syntax = parsePattern(source);
      const length = Math.min(longestQuickValue(syntax.root), 40);
      fc.pre(length > 0);
      expect(boundedMatcher(syntax)(`${unit.repeat(length).slice(0, length - 1)}!`)).toBe(false);
    }),
    propertyRuns(500),
  );
});
