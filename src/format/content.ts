// A file's bytes, unpacked and within the limits, read once from start to end.
import { type FileHandle, open } from "node:fs/promises";
import { Readable, pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Limits } from "../spec/limits.js";
import { Unreadable, damagedArchive, overLimit, sizeText } from "./unreadable.js";

export const CHUNK_BYTES = 2 ** 18;
/** How far into a file its manifest and its column-name row are looked for. */
export const HEAD_BYTES = 2 ** 20 + 2 ** 16;
/** Below this size nothing is a threat, however well it packs. */
const ALWAYS_UNPACKED_BYTES = 2 ** 20;

export interface Content {
  /** The first `HEAD_BYTES` or more, or all that there is. */
  head: Buffer;
  /** Whether `head` is all that there is. */
  whole: boolean;
  /** A workbook's content is its sheet as comma-separated UTF-8, a record for each row. */
  workbook: boolean;
  /** The bytes from a place in the head to the end. They end early on a fault. */
  from(offset: number): AsyncIterable<Buffer>;
  /** What a hash covers, where that is not the content: a workbook's own bytes. */
  hashed?: () => Buffer[];
  fault(): Unreadable | null;
  progress(): number;
  close(): Promise<void>;
}

/** Reads a chunk ahead, so that the disk works while the last one is tokenized. */
export async function* chunksOf(handle: FileHandle, onRead?: (position: number) => void): AsyncGenerator<Buffer> {
  const { size } = await handle.stat();
  const readAt = (position: number): Promise<Buffer> => {
    const buffer = Buffer.allocUnsafeSlow(Math.min(CHUNK_BYTES, Math.max(size - position, 4096)));
    const read = handle.read(buffer, 0, buffer.length, position).then(({ bytesRead }) => buffer.subarray(0, bytesRead));
    read.catch(() => {});
    return read;
  };
  for (let position = 0, ahead = readAt(0); ;) {
    const chunk = await ahead;
    if (chunk.length === 0) return;
    position += chunk.length;
    ahead = readAt(position);
    onRead?.(position);
    yield chunk;
  }
}

async function* gunzipped(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const packed = Readable.from(chunks, { objectMode: false });
  try {
    yield* pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) as AsyncIterable<Buffer>;
  } catch (error) {
    throw damagedArchive("gzip", error);
  }
}

/** `spec` says which sheet of a workbook to read, and how its columns spell dates and numbers. */
export async function openContent(path: string, limits: Limits, spec?: EntitySpec): Promise<Content> {
  const handle = await open(path);
  let progress = 0;
  let workbook = false;
  let fault: Unreadable | null = null;

  async function* unpacked(size: number): AsyncGenerator<Buffer> {
    const { buffer } = await handle.read(Buffer.alloc(4), 0, 4, 0);
    const magic = buffer.toString("hex");
    const packed = chunksOf(handle, (position) => (progress = position / Math.max(size, position)));
    if (magic.startsWith("1f8b")) yield* gunzipped(packed);
    else yield* packed;
  }

  async function* limited(): AsyncGenerator<Buffer> {
    try {
      const { size } = await handle.stat();
      const mostUnpacked = Math.max(size * limits.unpackRatio, ALWAYS_UNPACKED_BYTES);
      const check = (bytes: number): void => {
        if (bytes > limits.fileBytes)
          throw overLimit(`The file holds more than ${sizeText(limits.fileBytes)}.`, "fileBytes");
      };
      check(size);
      let total = 0;
      for await (const chunk of unpacked(size)) {
        check((total += chunk.length));
        if (total > mostUnpacked) {
          throw overLimit(`The archive unpacks to more than ${limits.unpackRatio} times its size.`, "unpackRatio");
        }
        yield chunk;
      }
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      fault = error;
    }
  }

  const chunks = limited();
  const close = async (): Promise<void> => {
    await chunks.return(null);
    await handle.close();
  };
  try {
    const { head, whole } = await readHead(chunks);
    return {
      head,
      whole,
      workbook,
      from: (offset) => rejoined(head.subarray(offset), chunks),
      fault: () => fault,
      progress: () => progress,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

export async function withContent<T>(opening: Promise<Content>, use: (content: Content) => Promise<T>): Promise<T> {
  const content = await opening;
  try {
    return await use(content);
  } finally {
    await content.close();
  }
}

export async function readHead(chunks: AsyncIterator<Buffer>): Promise<{ head: Buffer; whole: boolean }> {
  const parts: Buffer[] = [];
  for (let size = 0; size < HEAD_BYTES;) {
    const next = await chunks.next();
    if (next.done) return { head: Buffer.concat(parts), whole: true };
    parts.push(next.value);
    size += next.value.length;
  }
  return { head: Buffer.concat(parts), whole: false };
}

/** What is left of a head, then the rest. Stopping early leaves the rest open for another reader. */
export function rejoined(head: Buffer, rest: AsyncIterator<Buffer>): AsyncIterableIterator<Buffer> {
  let at = 0;
  return {
    next: async () => (at < head.length ? { value: head.subarray(at, (at += CHUNK_BYTES)) } : rest.next()),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
