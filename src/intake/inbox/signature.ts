// Cheap ways to tell that a file has changed, without trusting what its times say.
import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { open } from "node:fs/promises";

export interface FileStat {
  path: string;
  size: number;
  /** Everything that a write, a rename or a replacement changes. */
  signature: string;
  /** When it was last written or renamed, whatever time the sender gave it. */
  changedNs: bigint;
  /** Whether another name leads to the same bytes. */
  linked: boolean;
}

/** Null unless there is a plain file at `path`: links are not followed. */
export function statFile(path: string): FileStat | null {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats?.isFile()) return null;
  const { ino, size, mtimeNs, ctimeNs, nlink } = stats;
  const signature = `${ino}:${size}:${mtimeNs}@${ctimeNs}`;
  return { path, size: Number(size), signature, changedNs: ctimeNs, linked: nlink > 1n };
}

/** The part of a signature, or of several, that a rename leaves alone. */
export function withoutRenames(signature: string): string {
  return signature.replace(/@\d+/g, "");
}

const SAMPLES = 64;
const SAMPLE_BYTES = 64;

/** Changes as a copy fills a file that was given its full size at the start. */
export async function sampleOf({ path, size }: FileStat): Promise<string> {
  const hash = createHash("sha256");
  const bytes = Buffer.alloc(SAMPLE_BYTES);
  const step = Math.max(SAMPLE_BYTES, Math.ceil(size / SAMPLES));
  const file = await open(path);
  try {
    for (let end = size; end > 0; end -= step) {
      await file.read(bytes, 0, SAMPLE_BYTES, Math.max(0, end - SAMPLE_BYTES));
      hash.update(bytes);
    }
  } finally {
    await file.close();
  }
  return hash.digest("base64url").slice(0, 16);
}
