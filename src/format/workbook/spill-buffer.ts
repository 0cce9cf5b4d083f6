// Bytes that are appended and then read at random. Those that memory has no room for go to a temporary file.
import { closeSync, readSync, writeFileSync } from "node:fs";
import { openTemporary } from "../../system/temporary-file.js";

const BLOCK_BYTES = 2 ** 12;

export interface SpillBuffer {
  append(bytes: Buffer): void;
  /** The result is only good until the next call. */
  read(start: number, end: number): Buffer;
  close(): void;
}

export function createSpillBuffer(memoryBytes: number): SpillBuffer {
  // Block n is kept in slot n % slots. The first slot that is needed twice sends all blocks to the file from then on.
  const slots = Math.ceil(memoryBytes / BLOCK_BYTES);
  const cached: { index: number; bytes: Buffer }[] = [];
  const tail = Buffer.allocUnsafe(BLOCK_BYTES);
  let tailBytes = 0;
  let fullBlocks = 0;
  let fd: number | undefined;

  function slotFor(index: number): Buffer {
    const slot = (cached[index % slots] ??= { index, bytes: Buffer.allocUnsafe(BLOCK_BYTES) });
    slot.index = index;
    return slot.bytes;
  }

  function storeTail(): void {
    if (fullBlocks === slots) {
      fd = openTemporary();
      for (const { bytes } of cached) writeFileSync(fd, bytes);
    }
    if (fd !== undefined) writeFileSync(fd, tail);
    tail.copy(slotFor(fullBlocks++));
    tailBytes = 0;
  }

  function block(index: number): Buffer {
    if (index === fullBlocks) return tail;
    const slot = cached[index % slots]!;
    if (slot.index !== index) readSync(fd!, slotFor(index), 0, BLOCK_BYTES, index * BLOCK_BYTES);
    return slot.bytes;
  }

  return {
    append(bytes) {
      for (let at = 0; at < bytes.length;) {
        const copied = bytes.copy(tail, tailBytes, at);
        at += copied;
        if ((tailBytes += copied) === BLOCK_BYTES) storeTail();
      }
    },
    read(start, end) {
      const [first, offset] = [Math.floor(start / BLOCK_BYTES), start % BLOCK_BYTES];
      if (offset + end - start <= BLOCK_BYTES) return block(first).subarray(offset, offset + end - start);
      const bytes = Buffer.allocUnsafe(end - start);
      for (let index = first, at = 0; at < bytes.length; index++)
        at += block(index).copy(bytes, at, index === first ? offset : 0);
      return bytes;
    },
    close() {
      if (fd !== undefined) closeSync(fd);
      fd = undefined;
    },
  };
}
