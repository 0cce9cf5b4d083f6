import { expect, test } from "vitest";
import { patternOf } from "../../src/spec/pattern.js";

test.each([
  ["a|b", "a", "ab"],
  ["^[A-Z]{2}$", "PL", "PL\n"],
  ["\\p{Lu}.", "Ł😀", "ł😀"],
  ["\\d\\-\\d\\_[a\\-c]", "1-2_-", "1-2_b"],
  ["\\\\-", "\\-", "-"],
])("%s takes %j and not %j", (pattern, good, bad) => {
  expect([good, bad].map((text) => patternOf(pattern).test(text))).toEqual([true, false]);
});
