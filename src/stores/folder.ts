// A folder on this machine, or a share that is mounted on it.
import { createReadStream, createWriteStream, lstatSync } from "node:fs";
import { access, mkdir, readdir, rename, rm, rmdir } from "node:fs/promises";
import { dirname, join, posix, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { deliver } from "../format/output.js";
import { hasCode } from "../system/disk.js";
import { messageOf } from "../values/errors.js";
import { draftName } from "./draft-name.js";
import { PathRefused, type Listing, type Store, type StoredFile } from "./store.js";

export function openFolder(root: string | URL): Store {
  const local = (path: string) => resolve(root instanceof URL ? fileURLToPath(root) : root, path);

  function stat(path: string): StoredFile | null {
    const stats = lstatSync(local(path), { bigint: true, throwIfNoEntry: false });
    if (!stats?.isFile()) return null;
    // No inode number, since a share may give others each time that it is mounted.
    const version = `${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}`;
    return { path, size: Number(stats.size), modifiedAt: Number(stats.mtimeMs), version };
  }
  const isUnchanged = (file: StoredFile) => stat(file.path)?.version === file.version;

  async function put(from: string, path: string): Promise<void> {
    const to = local(path);
    // Each caller writes from a folder that it has locked, so two never share a draft.
    const draft = join(dirname(to), draftName(dirname(from), to));
    await mkdir(dirname(to), { recursive: true });
    await rm(draft, { force: true });
    await deliver(to, createReadStream(from), draft);
  }

  return {
    parallel: 4,
    // The system's clock for files moves in ticks.
    timeGrain: 20,
    check: refusing(() => access(local("."))),
    list: refusing(async (folder) => {
      const listing: Listing = { files: new Map(), folders: [] };
      for (const entry of await readdir(local(folder), { withFileTypes: true })) {
        const file = stat(posix.join(folder, entry.name));
        if (file) listing.files.set(entry.name, file);
        else if (entry.isDirectory()) listing.folders.push(entry.name);
      }
      return listing;
    }),
    fetch: refusing(async (file, to) => {
      try {
        await pipeline(createReadStream(local(file.path)), createWriteStream(to));
      } catch (error) {
        if (stat(file.path)) throw error;
      }
      return isUnchanged(file);
    }),
    put: refusing(put),
    move: refusing(async (file, to) => {
      await mkdir(dirname(local(to)), { recursive: true });
      if (!isUnchanged(file)) return false;
      await rename(local(file.path), local(to));
      return true;
    }),
    remove: refusing(async (file) => {
      if (!isUnchanged(file)) return false;
      await rm(local(file.path), { force: true });
      return true;
    }),
    removeEmptyFolder: (folder) => rmdir(local(folder)).catch(() => {}),
    close() {},
  };
}

/** There is no connection to lose, so every error is that of one path. */
function refusing<Arguments extends unknown[], T>(work: (...args: Arguments) => Promise<T>) {
  return (...args: Arguments): Promise<T> =>
    work(...args).catch((error) => {
      throw new PathRefused(messageOf(error), { isMissing: hasCode(error, "ENOENT") });
    });
}
