import { bufferOf } from "./packed-rows.js";

/**
 * Memory that is used again for batch after batch. New buffers for each would cost more, in page faults and
 * garbage collection, than the work done in them.
 */
export interface Arena {
  buffer: ArrayBufferLike;
  used: number;
}

/** A shared one reaches a thread without a copy, but is slower to copy into. */
export function newArena({ shared = false } = {}): Arena {
  return { buffer: shared ? new SharedArrayBuffer(0) : new ArrayBuffer(0), used: 0 };
}

function reserve(arena: Arena, size: number): number {
  const at = arena.used;
  arena.used += 8 * Math.ceil(size / 8);
  // What was taken before stays good: it keeps the old buffer alive.
  if (arena.used > arena.buffer.byteLength) {
    arena.buffer = new (arena.buffer instanceof SharedArrayBuffer ? SharedArrayBuffer : ArrayBuffer)(2 * arena.used);
  }
  return at;
}

/** Not cleared, and good until `used` is set back to 0. */
export function takeBytes(arena: Arena, length: number): Buffer {
  const at = reserve(arena, length);
  return Buffer.from(arena.buffer, at, length);
}

function takeWords(arena: Arena, length: number): Int32Array {
  const at = reserve(arena, 4 * length);
  return new Int32Array(arena.buffer, at, length);
}

/** `Buffer.copy` is quick with shared memory too, where `set` is not. */
function copyInto<Copy extends ArrayBufferView>(copy: Copy, from: ArrayBufferView): Copy {
  bufferOf(from).copy(bufferOf(copy));
  return copy;
}

export const copyOfBytes = (arena: Arena, bytes: Uint8Array): Buffer => copyInto(takeBytes(arena, bytes.length), bytes);

export const copyOfWords = (arena: Arena, words: Int32Array): Int32Array =>
  copyInto(takeWords(arena, words.length), words);

export function wordsOf(bytes: Uint8Array): Int32Array {
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  return new Int32Array(aligned.buffer, aligned.byteOffset, aligned.length >> 2);
}
