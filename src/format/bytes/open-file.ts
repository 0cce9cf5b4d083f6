import { closeSync, fstatSync, openSync, read, readSync } from "node:fs";
import { promisify } from "node:util";

/** Up to this size, a trip through the thread pool costs more than the read, and a backlog is made of such files. */
const READ_DIRECTLY_BYTES = 2 ** 16;

export interface OpenFile {
  /** When it was opened. */
  size: number;
  /** The part of `buffer` that was filled. */
  read(buffer: Buffer, position: number): Promise<Buffer>;
  close(): Promise<void>;
}

export function openFile(path: string): OpenFile {
  const fd = openSync(path, "r");
  const { size } = fstatSync(fd);
  let reading: Promise<unknown> = Promise.resolve();
  let closing: Promise<void> | undefined;

  async function fill(buffer: Buffer, position: number): Promise<Buffer> {
    // Its number may be another file's by now.
    if (closing) throw new Error(`${path} was read after it was closed.`);
    if (size <= READ_DIRECTLY_BYTES) return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, position));
    const { bytesRead } = await promisify(read)(fd, buffer, 0, buffer.length, position);
    return buffer.subarray(0, bytesRead);
  }

  return {
    size,
    read(buffer, position) {
      const filled = fill(buffer, position);
      reading = Promise.allSettled([reading, filled]).then(() => {});
      return filled;
    },
    close: () => (closing ??= reading.then(() => closeSync(fd))),
  };
}
