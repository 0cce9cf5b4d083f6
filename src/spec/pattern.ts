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

/** Tells whether the whole of a value matches, or gives undefined if finding out would take too long. */
type Matcher = (value: string) => boolean | undefined;

export function patternMatcher(text: string): Matcher {
  const source = patternSource(text);
  const native = new RegExp(`^(?:${source})$`, "u");
  const syntax = parsePattern(source);
  const longestQuick = longestQuickValue(syntax.root);
  let safe: Matcher | undefined;
  return (value) => {
    if (value.length <= longestQuick) return native.test(value);
    safe ??= linearMatcher(syntax.root) ?? boundedMatcher(syntax);
    return safe(value);
  };
}
