// Writing so that a power cut leaves a whole file or none.
import { constants } from "node:fs";
import { chmod, copyFile, open, rename, rm } from "node:fs/promises";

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
    // A copy takes its original's permissions, which are the sender's choice.
    await chmod(part, 0o644).catch(() => {});
    await syncFile(part);
    await verify?.(part);
    await rename(part, to);
  } catch (error) {
    await rm(part, { force: true });
    throw error;
  }
}

async function sync(path: string, flags: string): Promise<void> {
  const file = await open(path, flags);
  try {
    await file.sync();
  } finally {
    await file.close();
  }
}
