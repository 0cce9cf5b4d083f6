// Bytes that are read at any place: a Parquet file's footer comes last, and its columns lie side by side.
import { closeSync, fstatSync, readSync } from "node:fs";

export interface Source {
  size: number;
  /** Shorter than `length` at the end of the file. */
  read(position: number, length: number): Buffer;
  close(): void;
}

/** The bytes of an open file, from `start` on. */
export function sourceOf(fd: number, start = 0): Source {
  const size = fstatSync(fd).size - start;
  let isOpen = true;
  return {
    size,
    read(position, length) {
      // Its number may be another file's by now.
      if (!isOpen) throw new Error("it was read after it was closed");
      const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - position)));
      return bytes.subarray(0, bytes.length && readSync(fd, bytes, 0, bytes.length, start + position));
    },
    close() {
      if (isOpen) closeSync(fd);
      isOpen = false;
    },
  };
}
