// Keeps the machine's other users out. Windows has no such permission bits, and goes by the access lists of the folder above.
import { chmodSync, mkdirSync, statSync } from "node:fs";
import { hasCode } from "./disk.js";

const OTHERS = 0o007;
const GROUP = 0o070;
const GROUP_WRITES = 0o020;

/** A new folder is its owner's alone. One that is there is closed to others, and its group keeps what it was given. */
export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  closeIfOpen(path, () => OTHERS);
}

/**
 * Closes a file that is still open to everyone, as new files are, to its group too. A group that may write to it, or
 * that is let in afterwards, was let in on purpose.
 */
export function makeFilePrivate(path: string): void {
  closeIfOpen(path, (mode) => (mode & GROUP_WRITES ? OTHERS : OTHERS | GROUP));
}

function closeIfOpen(path: string, bitsToClear: (mode: number) => number): void {
  const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0;
  if (process.platform === "win32" || (mode & OTHERS) === 0) return;
  try {
    chmodSync(path, mode & 0o7777 & ~bitsToClear(mode));
  } catch (error) {
    // Only its owner may change it, some shares keep no permissions, and a log comes and goes.
    if (!hasCode(error, "EPERM", "EACCES", "ENOTSUP", "EROFS", "ENOENT")) throw error;
  }
}
