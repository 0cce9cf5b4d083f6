// Records with no line ends, as lines with one character for each byte. Headers, trailers and record types are then
// found as in any text, by patterns that count places, and a line still gives its bytes back.
import { ebcdicCharacters, isEbcdic } from "../../spec/ebcdic.js";
import { iconv, isUtf8Name } from "../../spec/encodings.js";
import type { Encoding } from "../bytes/encoding.js";
import { LF } from "../text/tokenizer.js";
import { putUtf8, utf8Table } from "../bytes/single-byte.js";

export interface CodePage {
  isEbcdic: boolean;
  /** What stands for each byte in a line. */
  characters: string[];
  /** The way back, by code point. */
  bytes: Uint8Array;
  decode(bytes: Buffer): string;
}

/** Braille has a character for each byte, and no code page has any of them. */
const STAND_INS = 0x2800;
const known = new Map<string, CodePage>();

function decoderOf(encoding: string): CodePage["decode"] {
  if (isUtf8Name(encoding)) return (bytes) => bytes.toString();
  if (!isEbcdic(encoding)) return (bytes) => iconv().decode(bytes, encoding, { stripBOM: false });
  const characters = ebcdicCharacters(encoding);
  return (bytes) => bytes.reduce((text, byte) => text + characters[byte], "");
}

export function codePageOf(encoding: string): CodePage {
  if (known.has(encoding)) return known.get(encoding)!;
  const decode = decoderOf(encoding);
  const characters: string[] = [];
  const bytes = new Uint8Array(2 ** 16);
  for (let byte = 0; byte < 256; byte++) {
    const own = decode(Buffer.of(byte));
    const isShown = /^[^\p{C}\s\ufffd]$|^ $/u.test(own) && own.length === 1 && !characters.includes(own);
    characters.push(isShown ? own : String.fromCharCode(STAND_INS + byte));
    bytes[characters[byte]!.charCodeAt(0)] = byte;
  }
  known.set(encoding, { isEbcdic: isEbcdic(encoding), characters, bytes, decode });
  return known.get(encoding)!;
}

/** A line's bytes, written to `record`. The line lies in `utf8`. */
export function putRecord({ bytes }: CodePage, utf8: Buffer, start: number, end: number, record: Buffer): void {
  for (let at = start, size = 0; at < end;) {
    let code = utf8[at++]!;
    if (code >= 0xe0) code = ((code & 0x0f) << 12) | ((utf8[at++]! & 0x3f) << 6) | (utf8[at++]! & 0x3f);
    else if (code >= 0x80) code = ((code & 0x1f) << 6) | (utf8[at++]! & 0x3f);
    record[size++] = bytes[code]!;
  }
}

/** The bytes of a line, or of a part of one. */
export function bytesOfLine(text: string, page: CodePage): Buffer {
  const [utf8, record] = [Buffer.from(text), Buffer.alloc(text.length)];
  putRecord(page, utf8, 0, utf8.length, record);
  return record;
}

/** Bytes that make no whole record are left out. The reader counts them. */
export function asRecordLines(encoding: Encoding, name: string, recordLength: number): Encoding {
  const table = utf8Table(codePageOf(name).characters);
  async function* toUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let rest = Buffer.alloc(0);
    for await (const chunk of chunks) {
      const bytes = Buffer.concat([rest, chunk]);
      const output = Buffer.allocUnsafe(3 * bytes.length + Math.ceil(bytes.length / recordLength));
      let [at, size] = [0, 0];
      for (; at + recordLength <= bytes.length; at += recordLength) {
        size = putUtf8(table, bytes, at, at + recordLength, output, size);
        output[size++] = LF;
      }
      rest = bytes.subarray(at);
      yield output.subarray(0, size);
    }
  }
  // The first bytes of a binary number may look like a byte-order mark.
  return { ...encoding, name, mark: Buffer.alloc(0), toUtf8 };
}
