// The XML of a workbook's part, as a stream of events. No DTD is read, and no entity of its own is expanded.
import { isUtf8 } from "node:buffer";
import { Parser } from "saxen";
import { encodingOf } from "../bytes/encoding.js";
import { damagedWorkbook } from "../unreadable.js";

/** A cell holds 32,767 characters in Excel, so a text or tag that is this long is damage. */
export const MOST_TEXT = 2 ** 24;
const MOST_DEPTH = 256;
const LESS_THAN = 0x3c;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export interface Part {
  name: string;
  size: number;
  read(): AsyncGenerator<Buffer>;
}

/** An element's attributes, parsed when they are first asked for. Their entities are not decoded. */
export type Attributes = () => Record<string, string | undefined>;

/** Names come without their namespace prefix. */
export interface XmlListener {
  open(name: string, attributes: Attributes): void;
  close?(name: string): void;
  text?(text: string): void;
}

/** The parser's own decoder spoils a character above U+FFFF, such as an emoji. */
export function decodeEntities(text: string): string {
  if (!text.includes("&")) return text;
  return text.replace(/&(?:#(\d+|x[\da-f]+)|(amp|lt|gt|quot|apos));/gi, (whole, code?: string, name?: string) => {
    if (name) return ENTITIES[name.toLowerCase()]!;
    const point = Number(`0${code}`);
    return point <= 0x10ffff ? String.fromCodePoint(point) : whole;
  });
}

/** A workbook writes a character that XML forbids as `_x000D_`. */
export function decodeEscapes(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

export const localName = (name: string): string => (name.length < 3 ? name : name.slice(name.indexOf(":") + 1));

async function* utf8Of(part: Part): AsyncGenerator<Buffer> {
  const chunks = part.read();
  try {
    const first = await chunks.next();
    if (first.done) return;
    const encoding = await encodingOf(first.value, "utf-8");
    yield* encoding.toUtf8(
      (async function* () {
        yield first.value.subarray(encoding.mark.length);
        yield* chunks;
      })(),
    );
  } finally {
    await chunks.return(null);
  }
}

/** Each piece ends just before a tag, so that none splits a character or a tag. */
export async function* xmlPieces(part: Part): AsyncGenerator<string> {
  const decoded = (chunks: Buffer[]): string => {
    const bytes = Buffer.concat(chunks);
    if (!isUtf8(bytes)) throw damagedWorkbook(`${part.name} is not valid text`);
    return bytes.toString();
  };
  let held: Buffer[] = [];
  let heldBytes = 0;
  for await (const chunk of utf8Of(part)) {
    const cut = chunk.lastIndexOf(LESS_THAN);
    if (cut >= 0) {
      yield decoded([...held, chunk.subarray(0, cut)]);
      [held, heldBytes] = [[], 0];
    }
    held.push(chunk.subarray(Math.max(cut, 0)));
    if ((heldBytes += chunk.length) > MOST_TEXT) throw damagedWorkbook(`a text in ${part.name} is too long`);
  }
  yield decoded(held);
}

/** Tells `listener` of one piece of the part at each step, and yields how many characters it has read. */
export async function* parseInSteps(part: Part, listener: XmlListener): AsyncGenerator<number> {
  let depth = 0;
  let sinceTag = 0;
  const parser = new Parser()
    .on("openTag", (name, attributes) => {
      if (++depth > MOST_DEPTH) throw damagedWorkbook(`${part.name} is nested too deeply`);
      sinceTag = 0;
      listener.open(localName(name), attributes);
    })
    .on("closeTag", (name) => {
      depth--;
      listener.close?.(localName(name));
    })
    .on("text", (text) => listener.text?.(decodeEntities(text)))
    .on("cdata", (text) => listener.text?.(text))
    .on("error", (error) => {
      throw damagedWorkbook(`${part.name} is not valid XML: ${error.message}`);
    });
  let read = 0;
  for await (const piece of xmlPieces(part)) {
    // The parser holds on to a comment or a CDATA section until it is closed.
    if ((sinceTag += piece.length) > MOST_TEXT) throw damagedWorkbook(`a text in ${part.name} is too long`);
    parser.write(piece);
    yield (read += piece.length);
  }
  parser.end();
}

/** For the parts that describe a workbook. What they say is kept in memory, so their size is bounded. */
export async function parseWhole(part: Part, listener: XmlListener): Promise<void> {
  for await (const read of parseInSteps(part, listener)) {
    if (read > 4 * MOST_TEXT) throw damagedWorkbook(`${part.name} is too large`);
  }
}
