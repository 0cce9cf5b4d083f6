// A file's bytes, unpacked and within the limits, read once from start to end.
import { posix } from "node:path";
import { Readable, pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { Unreadable, damagedArchive, overLimit, overRatio, sizeText } from "../unreadable.js";
import type { Wanted } from "./member.js";
import { type OpenFile, openFile } from "./open-file.js";

export const CHUNK_BYTES = 2 ** 18;
/** How far into a file its manifest and its column-name row are looked for. */
const HEAD_BYTES = 2 ** 20 + 2 ** 16;
/** Handing a read to another thread costs as much as copying a chunk, so each takes several. */
const READ_BYTES = 4 * CHUNK_BYTES;
/** More than a head takes, in any encoding. */
const READS_KEPT = 6;
/** Below this size nothing is a threat, however well it packs. */
const ALWAYS_UNPACKED_BYTES = 2 ** 20;

export interface Content {
  /** The first `HEAD_BYTES` or more, or all that there is. */
  head: Buffer;
  /** Whether `head` is all that there is. */
  whole: boolean;
  /** A workbook's content is its sheet as delimited UTF-8, a record for each row. */
  workbook: boolean;
  /** A workbook is one too. */
  isZip: boolean;
  /** The bytes from a place in the head to the end. They end early on a fault. */
  from(offset: number): AsyncIterable<Buffer>;
  /** The name of the data file within a zip. */
  innerName: string | null;
  /** The paths of all the data files in a zip. */
  members: string[];
  fault(): Unreadable | null;
  progress(): number;
  /** For what a format opens beside the content. */
  onClose(release: () => void): void;
  close(): Promise<void>;
}

/** From files that have been closed. Fresh memory for each file of a backlog would keep the garbage collector busy. */
const spareReads: Buffer[] = [];

/** `used` are a file's own buffers, oldest first. The first may hold its head, which is kept until the file is closed. */
function reusedRead(used: Buffer[]): Buffer {
  const [oldest] = used.length > READS_KEPT + 1 ? used.splice(1, 1) : [];
  const buffer = oldest ?? spareReads.pop() ?? Buffer.allocUnsafeSlow(HEAD_BYTES);
  used.push(buffer);
  return buffer;
}

/** The system reads ahead by itself, and doing so here too only takes a core from the judge. */
async function* chunksOf(
  handle: OpenFile,
  { used, firstRead }: { used: Buffer[] | null; firstRead: number },
  onRead: (position: number) => void,
): AsyncGenerator<Buffer> {
  const { size } = handle;
  for (let position = 0; ;) {
    const wanted = Math.min(position === 0 ? firstRead : READ_BYTES, Math.max(size - position, 4096));
    const buffer = used && wanted > CHUNK_BYTES ? reusedRead(used).subarray(0, wanted) : Buffer.allocUnsafeSlow(wanted);
    const read = await handle.read(buffer, position);
    if (read.length === 0) return;
    position += read.length;
    onRead(position);
    for (let at = 0; at < read.length; at += CHUNK_BYTES) yield read.subarray(at, at + CHUNK_BYTES);
  }
}

/** Unpacking gives small chunks, and each chunk becomes a batch. */
async function* gathered(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of chunks) {
      parts.push(chunk);
      if ((size += chunk.length) < CHUNK_BYTES) continue;
      const whole = Buffer.concat(parts);
      [parts, size] = [[], 0];
      yield whole;
    }
  } finally {
    // What came before a fault may still name the file's feed.
    if (size > 0) yield Buffer.concat(parts);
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

/**
 * `spec` says which member of a zip or sheet of a workbook to read, and how its columns spell dates and numbers.
 * `reuses` is for a reader that keeps no chunk, nor the head once it has closed the file. Their memory is then
 * used again, which spares the garbage collector.
 */
export function openContent(path: string, limits: Limits, spec?: EntitySpec, reuses = false): Promise<Content> {
  return open(path, limits, { spec, member: spec, reuses, topOnly: false });
}

/** For a member that no spec names yet. */
export function openMember(path: string, limits: Limits, member: string | undefined): Promise<Content> {
  return open(path, limits, { member: { member }, reuses: false, topOnly: false });
}

/** For finding a manifest. It spares a large workbook a reading to its end, so the head is no part of a digest. */
export function openHead(path: string, limits: Limits, spec?: EntitySpec, headBytes = HEAD_BYTES): Promise<Content> {
  return open(path, limits, { spec, member: spec, reuses: false, topOnly: true, headBytes });
}

interface Opening {
  spec?: EntitySpec;
  member?: Wanted;
  reuses: boolean;
  topOnly: boolean;
  headBytes?: number;
}

async function open(
  path: string,
  limits: Limits,
  { spec, member, reuses, topOnly, headBytes = HEAD_BYTES }: Opening,
): Promise<Content> {
  const handle = openFile(path);
  const used: Buffer[] | null = reuses ? [] : null;
  let progress = 0;
  let [isZip, workbook] = [false, false];
  let innerName: string | null = null;
  let members: string[] = [];
  let fault: Unreadable | null = null;

  async function* unzipped(): AsyncGenerator<Buffer> {
    isZip = true;
    const { dataEntries, dataEntry, openZip } = await import("./zip.js");
    const { openSheet } = await import("../workbook/read.js");
    const zip = await openZip(path, handle);
    try {
      const sheet = await openSheet(zip, { spec, limits, topOnly, onProgress: (fraction) => (progress = fraction) });
      workbook = sheet !== null;
      if (sheet) return yield* gathered(sheet);
      const files = dataEntries(zip);
      members = files.map(({ fileName }) => fileName);
      const entry = dataEntry(files, member);
      innerName = posix.basename(entry.fileName);
      for await (const chunk of gathered(zip.read(entry))) {
        progress += chunk.length / entry.uncompressedSize;
        yield chunk;
      }
    } finally {
      zip.close();
    }
  }

  async function* unpacked(size: number): AsyncGenerator<Buffer> {
    const magic = (await handle.read(Buffer.alloc(4), 0)).toString("hex");
    const packed = chunksOf(
      handle,
      { used, firstRead: headBytes },
      (position) => (progress = position / Math.max(size, position)),
    );
    if (magic.startsWith("1f8b")) yield* gathered(gunzipped(packed));
    else if (magic === "504b0304" || magic === "504b0506") yield* unzipped();
    else yield* packed;
  }

  async function* limited(): AsyncGenerator<Buffer> {
    try {
      const { size } = handle;
      const mostUnpacked = Math.max(size * limits.unpackRatio, ALWAYS_UNPACKED_BYTES);
      const check = (bytes: number): void => {
        if (bytes > limits.fileBytes)
          throw overLimit(`The file holds more than ${sizeText(limits.fileBytes)}.`, "fileBytes");
      };
      check(size);
      let total = 0;
      for await (const chunk of unpacked(size)) {
        check((total += chunk.length));
        if (total > mostUnpacked) throw overRatio(workbook ? "workbook" : "archive", limits);
        yield chunk;
      }
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      fault = error;
    }
  }

  const chunks = limited();
  const releases: (() => void)[] = [];
  const close = async (): Promise<void> => {
    for (const release of releases.splice(0)) release();
    await chunks.return(null);
    await handle.close();
    if (used) spareReads.push(...used.splice(0).slice(0, READS_KEPT + 2 - spareReads.length));
  };
  try {
    const { head, whole } = await readHead(chunks, headBytes);
    return {
      head,
      whole,
      workbook,
      isZip,
      innerName,
      members,
      from: (offset) => rejoined(head.subarray(offset), chunks),
      fault: () => fault,
      progress: () => Math.min(progress, 1),
      onClose: (release) => releases.push(release),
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

export async function readHead(
  chunks: AsyncIterator<Buffer>,
  bytes = HEAD_BYTES,
): Promise<{ head: Buffer; whole: boolean }> {
  const parts: Buffer[] = [];
  for (let size = 0; size < bytes;) {
    const next = await chunks.next();
    if (next.done) return { head: joined(parts), whole: true };
    parts.push(next.value);
    size += next.value.length;
  }
  return { head: joined(parts), whole: false };
}

/** Chunks of one read need no copy, which counts where a delivery has hundreds of parts. */
function joined(parts: Buffer[]): Buffer {
  const [first] = parts;
  const follows = (part: Buffer, at: number) =>
    at === 0 ||
    (part.buffer === first!.buffer && part.byteOffset === parts[at - 1]!.byteOffset + parts[at - 1]!.length);
  if (!first || !parts.every(follows)) return Buffer.concat(parts);
  return Buffer.from(
    first.buffer,
    first.byteOffset,
    parts.reduce((sum, { length }) => sum + length, 0),
  );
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
