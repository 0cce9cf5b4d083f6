import { close, mkdirSync, readSync, writeFileSync } from "node:fs";
import { openTemporary } from "../system/temporary-file.js";

/** What a spool holds, in a form that another thread can read. */
export interface Spooled {
  /** Where each piece ends. */
  ends: number[];
  held: Uint8Array[];
  fd: number | null;
}

/** Pieces of bytes, in memory up to a budget and on disk past it. */
export class Spool {
  readonly contents: Spooled = { ends: [], held: [], fd: null };
  readonly #folder: string;
  readonly #budget: number;

  constructor(folder: string, budget: number) {
    this.#folder = folder;
    this.#budget = budget;
  }

  /** Copies the parts in as one piece, and returns its number. */
  append(...parts: ArrayBufferView[]): number {
    const { contents } = this;
    const pieces = parts.map((part) => new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
    const end = pieces.reduce((size, piece) => size + piece.length, contents.ends.at(-1) ?? 0);
    if (contents.fd === null && end > this.#budget) {
      mkdirSync(this.#folder, { recursive: true });
      contents.fd = openTemporary(this.#folder);
      pieces.unshift(...contents.held.splice(0));
    }
    if (contents.fd === null) contents.held.push(Buffer.concat(pieces));
    else for (const piece of pieces) writeFileSync(contents.fd, piece);
    return contents.ends.push(end) - 1;
  }

  close(): void {
    if (this.contents.fd !== null) close(this.contents.fd);
    Object.assign(this.contents, { ends: [], held: [], fd: null });
  }
}

/** Reads pieces, or parts of them, by number. Each starts on a word boundary, and is good until the next is read. */
export function spoolReader(spooled: Spooled): (piece: number, from?: number, to?: number) => Uint8Array {
  let buffer = new Uint8Array(0);
  return (piece, from = 0, to) => {
    const { ends, held, fd } = spooled;
    if (fd === null) return held[piece]!.subarray(from, to);
    const start = (ends[piece - 1] ?? 0) + from;
    const size = to === undefined ? ends[piece]! - start : to - from;
    if (buffer.length < size) buffer = new Uint8Array(2 * size);
    for (let done = 0; done < size;) {
      const read = readSync(fd, buffer, done, size - done, start + done);
      if (read === 0) throw new Error("A scratch file is shorter than it was written.");
      done += read;
    }
    return buffer.subarray(0, size);
  };
}

export function* piecesOf(spooled: Spooled): Generator<Uint8Array> {
  const read = spoolReader(spooled);
  for (let piece = 0; piece < spooled.ends.length; piece++) yield read(piece);
}
