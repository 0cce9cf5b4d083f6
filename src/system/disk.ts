// Writing so that a power cut leaves a whole file or none.
import { createHash } from "node:crypto";
import { chmodSync, closeSync, constants, createReadStream, fsync, openSync, renameSync, statSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { promisify } from "node:util";

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | null)?.code ?? "");
}

export async function syncFile(path: string): Promise<void> {
  await sync(path, "r+");
}

/** Makes the names in a folder durable. Windows and some shares cannot, and do not need to. */
export async function syncFolder(path: string): Promise<void> {
  try {
    await sync(path, "r");
  } catch (error) {
    if (!hasCode(error, "EPERM", "EISDIR", "EINVAL", "ENOTSUP", "EACCES")) throw error;
  }
}

/** The copy gets its name only when it is on the disk, and once `verify` has not thrown. */
export async function copyDurably(from: string, to: string, verify?: (copy: string) => Promise<void>): Promise<void> {
  const part = `${to}.part`;
  try {
    await copyFile(from, part, constants.COPYFILE_FICLONE);
    makeOurs(part);
    await syncFile(part);
    await verify?.(part);
    renameSync(part, to);
  } catch (error) {
    await rm(part, { force: true });
    throw error;
  }
}

/** A copy takes its original's permissions. Only its owner may write to it, and nobody new may read it. */
function makeOurs(path: string): void {
  try {
    chmodSync(path, (statSync(path).mode & 0o044) | 0o600);
  } catch (error) {
    // Some shares keep no permissions.
    if (!hasCode(error, "EPERM", "ENOTSUP")) throw error;
  }
}

async function sync(path: string, flags: string): Promise<void> {
  const fd = openSync(path, flags);
  try {
    await promisify(fsync)(fd);
  } finally {
    closeSync(fd);
  }
}

export async function digestOfFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 18 })) hash.update(chunk);
  return hash.digest("hex");
}
