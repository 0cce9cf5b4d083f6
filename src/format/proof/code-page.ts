// A code page allows nearly any byte, so a UTF-8 file would load under one with its letters garbled. This notices it.
import { isAscii } from "node:buffer";
import { isUtf8Name } from "../../spec/encodings.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { type Problem, UTF8_UNDER_CODE_PAGE, problem } from "../../values/problem.js";
import { quoted } from "../../values/text.js";
import type { Encoding } from "../bytes/encoding.js";
import { CR, LF } from "../text/tokenizer.js";

/** A word of the file as UTF-8 reads it, and as the code page does. */
export interface Garbled {
  line: number;
  word: string;
  garbled: string;
}

export interface Utf8Watch {
  add(bytes: Buffer): void;
  /** Null unless all the bytes were UTF-8, and spelt a character that the code page has. */
  found(): Garbled | null;
}

const WORD_CHARACTERS = 20;

function occurrences(bytes: Buffer, byte: number): number {
  let count = 0;
  for (let at = bytes.indexOf(byte); at >= 0; at = bytes.indexOf(byte, at + 1)) count++;
  return count;
}

/** Null where the encoding is no code page. */
export function watchForUtf8(encoding: Encoding, firstLine: number): Utf8Watch | null {
  if (isUtf8Name(encoding.name) || encoding.lf.length > 1) return null;
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  const foreign = new Set<string>();
  const breaks = { lf: 0, cr: 0 };
  let [isUtf8, isStart, endedInAscii] = [true, true, true];
  let example: Garbled | null = null;

  function isOfCodePage(character: string): boolean {
    if (foreign.has(character)) return false;
    const bytes = encoding.encode(character);
    if (encoding.decodeLoosely(bytes) === character && !bytes.equals(Buffer.from(character))) return true;
    foreign.add(character);
    return false;
  }

  function countLines(bytes: Buffer): void {
    breaks.lf += occurrences(bytes, LF);
    if (breaks.lf === 0) breaks.cr += occurrences(bytes, CR);
  }

  function exampleIn(text: string): Garbled | null {
    for (const { 0: character, index } of text.matchAll(/[^\0-\x9f]/gu)) {
      if (!isOfCodePage(character)) continue;
      countLines(Buffer.from(text.slice(0, index)));
      const before = /\p{L}*$/u.exec(text.slice(Math.max(index - WORD_CHARACTERS, 0), index))![0];
      const word = before + /^.\p{L}*/su.exec(text.slice(index, index + WORD_CHARACTERS))![0];
      return { line: firstLine + (breaks.lf || breaks.cr), word, garbled: encoding.decodeLoosely(Buffer.from(word)) };
    }
    return null;
  }

  function add(bytes: Buffer): void {
    if (!isUtf8 || bytes.length === 0) return;
    if (!endedInAscii || !isAscii(bytes)) {
      try {
        const text = decoder.decode(bytes, { stream: true });
        // A byte-order mark overrides the code page, so nothing is garbled.
        if (isStart && text.startsWith("\ufeff")) isUtf8 = false;
        else example ??= exampleIn(text);
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
        isUtf8 = false;
      }
    }
    [isStart, endedInAscii] = [false, bytes.at(-1)! < 0x80];
    if (!example) countLines(bytes);
  }

  return { add, found: () => (isUtf8 ? example : null) };
}

export function codePageProblem({ line, word, garbled }: Garbled, { file, encoding }: EntitySpec): Problem {
  const message =
    `The file reads as UTF-8, but ${file} has "encoding: ${encoding}", so ${quoted(word)} would load as ${quoted(garbled)}. ` +
    `Have it sent in ${encoding}, or with a byte-order mark. If all of this feed's files are UTF-8, put "encoding: utf-8" there. ` +
    `If ${quoted(garbled)} is right, approve the file.`;
  return problem("encoding", message, { line, cause: UTF8_UNDER_CODE_PAGE });
}
