// Bytes in a stated encoding, as lines and as UTF-8. Nothing is guessed.
import { ebcdicCharacters, isEbcdic } from "../../spec/ebcdic.js";
import { isUtf8Name } from "../../spec/encodings.js";
import { CR, LF } from "../text/tokenizer.js";
import { singleByteToUtf8 } from "./single-byte.js";

export interface Encoding {
  name: string;
  /** The byte-order mark that the file starts with; empty if it has none. */
  mark: Buffer;
  /** The bytes of a line feed and of a carriage return. Their length is that of the encoding's unit. */
  lf: Buffer;
  cr: Buffer;
  encode(text: string): Buffer;
  /** For text that is only looked at or shown. */
  decodeLoosely(bytes: Buffer): string;
  /** Bytes that the encoding does not allow come out as bytes that UTF-8 does not allow, so one check finds both. */
  toUtf8(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer>;
}

// UTF-32LE's mark starts with UTF-16LE's, so it comes first.
const MARKS = Object.entries({
  "utf-8": "efbbbf",
  "utf-32le": "fffe0000",
  "utf-32be": "0000feff",
  "utf-16le": "fffe",
  "utf-16be": "feff",
}).map(([name, hex]) => ({ name, mark: Buffer.from(hex, "hex") }));

const NOT_UTF8 = Buffer.from([0xff]);

export const UTF8: Encoding = {
  name: "utf-8",
  mark: Buffer.alloc(0),
  lf: Buffer.from([LF]),
  cr: Buffer.from([CR]),
  encode: (text) => Buffer.from(text),
  decodeLoosely: (bytes) => bytes.toString(),
  toUtf8: (chunks) => chunks,
};

/** `head` shows which of the two line ends the file has. */
export function ebcdicEncoding(name: string, head: Buffer): Encoding {
  const [NEW_LINE, LINE_FEED, RETURN] = [0x15, 0x25, 0x0d];
  const characters = [...ebcdicCharacters(name)];
  const lf = head.find((byte) => byte === NEW_LINE || byte === LINE_FEED) ?? LINE_FEED;
  const byteOf = new Map([...characters.map((character, byte) => [character, byte] as const), ["\n", lf]]);
  return {
    name,
    mark: Buffer.alloc(0),
    lf: Buffer.of(lf),
    cr: Buffer.of(RETURN),
    encode: (text) => Buffer.from([...text].map((character) => byteOf.get(character) ?? byteOf.get("?")!)),
    decodeLoosely: (bytes) => Array.from(bytes, (byte) => characters[byte]).join(""),
    toUtf8: singleByteToUtf8(characters),
  };
}

/** The library's own turns a lone surrogate into U+FFFD, which a file may hold in its own right. */
function utf16Decoder(bigEndian: boolean): { write(chunk: Buffer): string; end(): string } {
  let halfUnit: Buffer = Buffer.alloc(0);
  return {
    write(chunk) {
      const bytes = Buffer.concat([halfUnit, chunk]);
      const units = bytes.subarray(0, bytes.length - (bytes.length % 2));
      halfUnit = bytes.subarray(units.length);
      return (bigEndian ? units.swap16() : units).toString("utf16le");
    },
    end: () => "",
  };
}

/** For each encoding, what each byte gives by itself: nothing, if it only starts a character. */
const byteCharacters = new Map<string, string[]>();

/** The encoding of a file that starts with `head`: its byte-order mark's, else the stated one. */
export async function encodingOf(head: Buffer, stated: string): Promise<Encoding> {
  const marked = MARKS.find(({ mark }) => head.subarray(0, mark.length).equals(mark));
  const mark = marked?.mark ?? UTF8.mark;
  // Left without a byte order, the library would guess one.
  const name = marked?.name ?? stated.replace(/^utf-?(16|32)$/i, "utf-$1le");
  if (isUtf8Name(name)) return { ...UTF8, mark };
  if (isEbcdic(name)) return ebcdicEncoding(name, head);

  const iconv = await import("iconv-lite");
  const encode = (text: string): Buffer => iconv.encode(text, name);
  const lf = encode("\n");
  // UTF-16 can hold a true U+FFFD, and its faults are lone surrogates. Elsewhere U+FFFD is the library's word for a
  // fault, and it passes on the bytes that a code page leaves undefined as C1 controls.
  const fault = lf.length === 2 ? /\p{Cs}/u : /[\x80-\x9f\ufffd\p{Cs}]/u;
  const utf8Of = (text: string): Buffer =>
    fault.test(text)
      ? Buffer.concat(text.split(fault).flatMap((part) => [NOT_UTF8, Buffer.from(part)])).subarray(1)
      : Buffer.from(text);

  async function* toUtf8(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    const decoder = lf.length === 2 ? utf16Decoder(lf[0] === 0) : iconv.getDecoder(name, { stripBOM: false });
    let size = 0;
    let halfPair = "";
    for await (const chunk of chunks) {
      size += chunk.length;
      const text = halfPair + decoder.write(chunk);
      halfPair = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      yield utf8Of(text.slice(0, text.length - halfPair.length));
    }
    yield utf8Of(halfPair + (decoder.end() ?? ""));
    if (size % lf.length !== 0) yield NOT_UTF8;
  }
  if (!byteCharacters.has(name)) {
    const decodeAlone = (byte: number) => iconv.getDecoder(name, { stripBOM: false }).write(Buffer.of(byte));
    byteCharacters.set(
      name,
      Array.from({ length: 256 }, (_, byte) => decodeAlone(byte)),
    );
  }
  const characters = byteCharacters.get(name)!;
  return {
    name,
    mark,
    lf,
    cr: encode("\r"),
    encode,
    decodeLoosely: (bytes) => iconv.decode(bytes, name),
    toUtf8: characters.every(({ length }) => length === 1) ? singleByteToUtf8(characters) : toUtf8,
  };
}

export interface RawLine {
  number: number;
  start: number;
  /** Where its line break starts, and where the next line does. They are equal if it has none. */
  end: number;
  next: number;
}

/** The lines of undecoded bytes. A hash starts at a place in those, not in the text. */
export function* linesOf(bytes: Buffer, { mark, lf, cr }: Encoding): Generator<RawLine, void> {
  const unit = lf.length;
  const has = (at: number, wanted: Buffer): boolean =>
    bytes[at] === wanted[0] && bytes.subarray(at, at + unit).equals(wanted);
  for (let start = mark.length, number = 1; start < bytes.length; number++) {
    let end = start;
    while (end < bytes.length && !has(end, lf) && !has(end, cr)) end += unit;
    end = Math.min(end, bytes.length);
    const next = Math.min(end + (has(end, cr) && has(end + unit, lf) ? 2 * unit : unit), bytes.length);
    yield { number, start, end, next };
    start = next;
  }
}
