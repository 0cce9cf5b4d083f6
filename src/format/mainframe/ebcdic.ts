// EBCDIC as an `Encoding`, and what tells it from ASCII.
import { ebcdicCharacters } from "../../spec/ebcdic.js";
import type { Encoding } from "../bytes/encoding.js";

const [NEW_LINE, LINE_FEED, RETURN] = [0x15, 0x25, 0x0d];
const NOT_UTF8 = 0xff;
const SAMPLED_BYTES = 4096;

/** For each byte, its character's UTF-8 in the three low bytes of a word, and their number in the fourth. */
export function utf8Table(characters: (string | null)[]): Uint32Array {
  return Uint32Array.from(characters, (character) => {
    const bytes = character === null ? Buffer.of(NOT_UTF8) : Buffer.from(character);
    return bytes.readUIntLE(0, bytes.length) + bytes.length * 2 ** 24;
  });
}

/** Writes the UTF-8 of `bytes` from `start` to `end` at `size` in `output`, and returns where it ends. */
export function putUtf8(table: Uint32Array, bytes: Buffer, start: number, end: number, output: Buffer, size: number) {
  for (let at = start; at < end; at++) {
    const word = table[bytes[at]!]!;
    output[size++] = word;
    if (word < 2 ** 25) continue;
    output[size++] = word >> 8;
    if (word >= 3 * 2 ** 24) output[size++] = word >> 16;
  }
  return size;
}

/** `head` shows which of the two line ends the file has. */
export function ebcdicEncoding(name: string, head: Buffer): Encoding {
  const characters = [...ebcdicCharacters(name)];
  const lf = head.find((byte) => byte === NEW_LINE || byte === LINE_FEED) ?? LINE_FEED;
  const byteOf = new Map([...characters.map((character, byte) => [character, byte] as const), ["\n", lf]]);
  // As in any code page, a C1 control is no text.
  const table = utf8Table(characters.map((character) => (/[\x80-\x9f]/.test(character) ? null : character)));
  return {
    name,
    mark: Buffer.alloc(0),
    lf: Buffer.of(lf),
    cr: Buffer.of(RETURN),
    encode: (text) => Buffer.from([...text].map((character) => byteOf.get(character) ?? byteOf.get("?")!)),
    decodeLoosely: (bytes) => Array.from(bytes, (byte) => characters[byte]).join(""),
    async *toUtf8(chunks) {
      for await (const chunk of chunks) {
        const output = Buffer.allocUnsafe(3 * chunk.length);
        yield output.subarray(0, putUtf8(table, chunk, 0, chunk.length, output, 0));
      }
    },
  };
}

/** Whether bytes are mostly EBCDIC's spaces, digits and letters. It only ever words advice. */
export function looksEbcdic(head: Buffer): boolean {
  const sample = head.subarray(0, SAMPLED_BYTES);
  const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;
  const [asEbcdic, asAscii] = [ebcdicEncoding("cp037", sample).decodeLoosely(sample), sample.toString("latin1")];
  const plain = count(asEbcdic, /[ \dA-Za-z]/g);
  // Greek and Cyrillic code pages have their letters in the same places, but ASCII's spaces, digits and line ends.
  const ascii = count(asAscii, /[ \d\n]/g);
  return plain >= 8 && 3 * plain > sample.length && plain > 5 * ascii && plain > count(asAscii, /[A-Za-z]/g);
}
