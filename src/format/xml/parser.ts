// XML as named values. The library holds it to the standard, reads no DTD, and expands no entity but the five built in.
import { SaxesParser } from "saxes";
import { cutShort, malformed, ofFile, tooLong } from "../document/faults.js";
import type { Attributes, Listener, Parser, ParserOptions } from "../document/syntax.js";
import { badBytesIn } from "../document/text-stream.js";
import { excerpt } from "../text/fields.js";

/** These say how a document is written, and hold no data. */
const NOT_DATA = /^(xmlns(:|$)|xsi:|xml:space$|\w+:nil$)/;
const ENTITY_ADVICE = 'No entity of a DTD is expanded. Have the character itself sent, or its number, as in "&#233;".';

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);
const isSpace = (code: number): boolean => code === 0x20 || code === 0x0a || code === 0x09 || code === 0x0d;

/** Of the spaces that lay a document out. `trim` would take a no-break space too. */
function trimmed(text: string, from: number, to: number): string {
  let [start, end] = [0, text.length];
  while (start < from && start < end && isSpace(text.charCodeAt(start))) start++;
  while (end > to && end > start && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

function dataAttributes(attributes: Attributes): Attributes | undefined {
  let kept: Attributes | undefined;
  for (const name in attributes) {
    if (NOT_DATA.test(name)) continue;
    kept ??= Object.create(null) as Attributes;
    // Of two that differ only by a prefix, the one without has the name.
    const local = localName(name);
    kept[local in attributes || local in kept ? name : local] = attributes[name]!;
  }
  return kept;
}

export function xmlParser(listener: Listener, { firstLine, limits, badBytes }: ParserOptions): Parser {
  const saxes = new SaxesParser({ position: true, xmlns: false });
  /** The library refuses blank lines above the declaration, so it is not given them. */
  let linesAbove = firstLine - 1;
  let [hasStarted, isEnding, isInTag] = [false, false, false];
  let [depth, tagLine, lastTagAt, written] = [0, 0, 0, 0];
  /** That of the open element; null once an element has come within it. */
  let text: string | null = null;
  /** The part of the text whose spaces are kept: its CDATA, or all of it under `xml:space="preserve"`. */
  let [keptFrom, keptTo] = [Infinity, 0];
  let preservedBelow = Infinity;
  const entity = (): string => (saxes as unknown as { entity: string }).entity;
  const line = (): number => linesAbove + (isInTag ? tagLine : saxes.line);

  saxes.on("opentagstart", () => {
    // It has read one character past the name, which may have ended the line.
    tagLine = saxes.column === 0 ? saxes.line - 1 : saxes.line;
  });
  saxes.on("opentag", ({ name, attributes }) => {
    if (attributes["xml:space"] === "preserve") preservedBelow = Math.min(preservedBelow, depth);
    const data = dataAttributes(attributes);
    depth++;
    text = "";
    keptFrom = Infinity;
    keptTo = 0;
    lastTagAt = saxes.position;
    isInTag = true;
    listener.open(localName(name), false, data);
    for (const key in data) {
      // Where each has a prefix, neither is the right one, so a column that asks gets both and refuses them.
      const isRival = key.includes(":") && !(localName(key) in attributes);
      listener.value(`@${isRival ? localName(key) : key}`, data[key]!, false);
    }
    isInTag = false;
  });
  saxes.on("text", (more) => {
    if (text !== null) text += more;
  });
  saxes.on("cdata", (more) => {
    if (text === null) return;
    keptFrom = Math.min(keptFrom, text.length);
    keptTo = (text += more).length;
  });
  saxes.on("closetag", () => {
    listener.close(text === null || depth > preservedBelow ? text : trimmed(text, keptFrom, keptTo));
    if (--depth <= preservedBelow) preservedBelow = Infinity;
    text = null;
    lastTagAt = saxes.position;
  });
  saxes.on("error", ({ message }) => {
    if (isEnding) throw cutShort("XML", line());
    const finding = excerpt(message.replace(/^\d+:\d+: /, "").replace(/\.$/, ""));
    const advice = finding.includes("entity") ? ENTITY_ADVICE : "Have the sender correct it.";
    throw malformed(
      "XML",
      `The file is not valid XML at character ${saxes.column} of the line: ${finding}. ${advice}`,
      line(),
    );
  });

  /** The library takes all from an & to the next semicolon for a name, and so would blame another line, or the end. */
  function checkAmpersand(): void {
    if (!/[\s<"']/.test(entity())) return;
    const message = 'The file is not valid XML: an & stands alone. Have it written "&amp;".';
    throw malformed("XML", message, line() - entity().split("\n").length + 1);
  }

  function write(piece: string): void {
    if (!hasStarted) {
      const [blank] = /^[ \t\r\n]*/.exec(piece)!;
      linesAbove += blank.split("\n").length - 1;
      hasStarted = (piece = piece.slice(blank.length)) !== "";
    }
    const bad = badBytesIn(piece);
    const sound = bad < 0 ? piece : piece.slice(0, bad);
    for (const part of sound.includes("&") || entity() ? sound.split(/(?=;)/) : [sound]) {
      written += part.length;
      saxes.write(part);
      checkAmpersand();
    }
    if (bad >= 0) throw ofFile(badBytes, line());
    // The library holds on to a text, a comment or a tag until it ends.
    if (written - lastTagAt > limits.recordBytes) throw tooLong("A text or a tag", limits, line());
  }

  return {
    write,
    end() {
      isEnding = true;
      saxes.close();
      return true;
    },
    line,
    // Between pieces, the library counts the last one twice.
    position: () => Math.min(saxes.position, written),
  };
}
