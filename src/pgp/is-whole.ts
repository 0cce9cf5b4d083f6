// Whether a PGP file has come to its end, told from its outline. Only opening it proves that it is intact.
import { createReadStream } from "node:fs";
import { open, type FileHandle } from "node:fs/promises";
import { ENCRYPTED_TAGS, packetAt, stretchAt, TAG, type PgpForm, type Stretch } from "./framing.js";
import { DEFLATED, inflated } from "./inflated.js";

const WINDOW_BYTES = 2 ** 20;
const LONGEST_HEADER = 7;
/** A copy may set a file's size first and fill it afterwards. A message ends in a digest or a signature, never so. */
const UNFILLED = Buffer.alloc(16);

/** `mostBytes` is as far as compressed data is unpacked. A file that goes past it is left to be refused. */
export async function isWhole(path: string, form: PgpForm, mostBytes: number): Promise<boolean> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const tail = await bytesAt(file, Math.max(size - 256, 0), 256);
    if (form !== "binary") return /-----END PGP [A-Z ,/\d]+-----\s*$/.test(tail.toString("latin1"));
    if (tail.subarray(-UNFILLED.length).equals(UNFILLED)) return false;
    const last = await lastPacket(file, size);
    if (!last || last.length !== Infinity) return last !== null;
    // GnuPG gives no length to a file that is signed and compressed, so only the compressed data can tell.
    const [algorithm = 0] = await bytesAt(file, last.start, 1);
    if (last.tag !== TAG.compressed || !DEFLATED.includes(algorithm)) return false;
    const packed = createReadStream(path, { start: last.start + 1, highWaterMark: WINDOW_BYTES });
    return await unpacksToEnd(inflated(packed, algorithm), mostBytes).finally(() => packed.destroy());
  } finally {
    await file.close();
  }
}

async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** Null unless the packets end just where the file does, with one that may end a message. */
async function lastPacket(file: FileHandle, size: number): Promise<(Stretch & { tag: number }) | null> {
  let [window, windowAt]: [Buffer, number] = [Buffer.alloc(0), 0];
  let last: (Stretch & { tag: number }) | null = null;
  let unmatchedSignatures = 0;
  let at = 0;
  while (at < size) {
    if (at + LONGEST_HEADER > windowAt + window.length)
      [window, windowAt] = [await bytesAt(file, at, WINDOW_BYTES), at];
    const next = last?.isPartial ? null : packetAt(window, at - windowAt);
    if (!next && !last?.isPartial) return null;
    const found: Stretch & { tag: number } = next ?? { tag: last!.tag, ...stretchAt(window, at - windowAt) };
    last = { ...found, start: windowAt + found.start };
    if (last.length === Infinity) return last;
    if (next?.tag === TAG.onePass) unmatchedSignatures++;
    if (next?.tag === TAG.signature) unmatchedSignatures--;
    at = last.start + last.length;
  }
  const mayEnd = [...ENCRYPTED_TAGS, TAG.signature, TAG.compressed, TAG.literal].includes(last?.tag ?? 0);
  return at === size && mayEnd && !last!.isPartial && unmatchedSignatures <= 0 ? last : null;
}

async function unpacksToEnd(chunks: AsyncIterable<Buffer>, mostBytes: number): Promise<boolean> {
  let total = 0;
  try {
    for await (const { length } of chunks) if ((total += length) > mostBytes) break;
    return true;
  } catch (error) {
    if ("syscall" in (error as Error)) throw error;
    return false;
  }
}
