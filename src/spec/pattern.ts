/** A column's `pattern`, which must match the whole value. */
export function patternOf(text: string): RegExp {
  // People escape punctuation such as `\-` and `\_` freely, which the `u` flag refuses.
  const source = text.replace(/\\(.)/gs, (escape, character: string) =>
    /[ !"#%&',:;<=>@_`~-]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : escape,
  );
  // Compiled alone first, so that `a)|(b` cannot break out of the anchors.
  return new RegExp(`^(?:${new RegExp(source, "u").source})$`, "u");
}
