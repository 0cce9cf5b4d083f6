// A column's `pattern`. JavaScript's own engine is the quickest, and takes every value for which it is sure to stay so.
import { boundedMatcher } from "./patterns/bounded.js";
import { longestQuickValue } from "./patterns/cost.js";
import { linearMatcher } from "./patterns/linear.js";
import { parsePattern } from "./patterns/syntax.js";

/** Throws `SyntaxError` for a pattern that is not a regular expression. */
export function patternSource(text: string): string {
  // People escape punctuation such as `\-` and `\_` freely, which the `u` flag refuses.
  const source = text.replace(/\\(.)/gs, (escape, character: string) =>
    /[ !"#%&',:;<=>@_`~-]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : escape,
  );
  // Compiled alone, so that `a)|(b` cannot break out of the anchors.
  return new RegExp(source, "u").source;
}

interface Pattern {
  /** Whether the whole of a value matches, or undefined if finding out would take too long. */
  test(value: string): boolean | undefined;
}

/** Setting RE2 up takes longer than a small load does. */
const compiled = new Map<string, Pattern>();

export function patternOf(text: string): Pattern {
  if (!compiled.has(text)) compiled.set(text, compile(patternSource(text)));
  return compiled.get(text)!;
}

function compile(source: string): Pattern {
  const native = new RegExp(`^(?:${source})$`, "u");
  const syntax = parsePattern(source);
  const longestQuick = longestQuickValue(syntax.root);
  let safe: Pattern["test"] | undefined;
  return {
    test(value) {
      if (value.length <= longestQuick) return native.test(value);
      safe ??= linearMatcher(syntax.root) ?? boundedMatcher(syntax);
      return safe(value);
    },
  };
}
