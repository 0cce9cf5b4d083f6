// A folder on an SFTP server.
import { statSync } from "node:fs";
import { posix } from "node:path";
import { unescape } from "node:querystring";
import type { FileEntryWithStats, Stats } from "ssh2";
import type { Home } from "../../home/home.js";
import type { StoreConnection } from "../../spec/store-settings.js";
import { draftName } from "../draft-name.js";
import { isMissing, PathRefused, type Listing, type Opening, type Store, type StoredFile } from "../store.js";
import { startSession } from "./session.js";
import { signIn } from "./sign-in.js";
import { download, upload } from "./transfer.js";

const versionOf = ({ size, mtime }: Stats) => `${size}:${mtime}`;
const unlessRefused = (error: unknown) => (error instanceof PathRefused ? undefined : Promise.reject(error));
const unlessMissing = (error: unknown) => (isMissing(error) ? undefined : Promise.reject(error));

export async function openSftp(home: Home, connection: StoreConnection, opening: Opening): Promise<Store> {
  const session = await startSession(await signIn(home, connection, opening), connection.timeout);
  const { ask } = session;
  const base = unescape(new URL(connection.url).pathname).replace(/^\/~(\/|$)/, "");
  const onServer = (path: string) => (posix.isAbsolute(path) ? path : posix.join(base, path));

  const stat = (path: string) => ask<Stats>(path, (sftp, done) => sftp.stat(path, done)).catch(unlessMissing);
  const unlink = (path: string) => ask(path, (sftp, done) => sftp.unlink(path, done));

  async function isUnchanged(file: StoredFile): Promise<boolean> {
    const stats = await stat(onServer(file.path));
    return stats !== undefined && versionOf(stats) === file.version;
  }

  async function makeFolder(path: string): Promise<void> {
    if (path === posix.dirname(path) || (await stat(path))) return;
    await makeFolder(posix.dirname(path));
    await ask(path, (sftp, done) => sftp.mkdir(path, done)).catch(async (error) => {
      // Another upload may have made it meanwhile.
      if (!(await stat(path))) throw error;
    });
  }

  /** The protocol's own rename never replaces a file. OpenSSH has one that does so in one step. */
  async function rename(from: string, to: string): Promise<void> {
    if (await session.askIfAble(to, (sftp, done) => sftp.ext_openssh_rename(from, to, done))) return;
    if ((await stat(to))?.isFile()) await unlink(to);
    await ask(to, (sftp, done) => sftp.rename(from, to, done));
  }

  return {
    parallel: 4,
    timeGrain: 1000,

    async check() {
      if (!(await stat(onServer(".")))) throw new PathRefused(`The server has no folder ${base}.`);
    },

    async list(folder) {
      const path = onServer(folder);
      const listing: Listing = { files: new Map(), folders: [] };
      const handle = await ask<Buffer>(path, (sftp, done) => sftp.opendir(path, done));
      const next = () => ask<FileEntryWithStats[] | undefined>(path, (sftp, done) => sftp.readdir(handle, done));
      for (let entries = await next(); entries; entries = await next()) {
        for (const { filename: name, attrs } of entries) {
          const file = { path: posix.join(folder, name), size: attrs.size, modifiedAt: (attrs.mtime ?? 0) * 1000 };
          if (attrs.isFile()) listing.files.set(name, { ...file, version: versionOf(attrs) });
          else if (attrs.isDirectory()) listing.folders.push(name);
        }
      }
      await ask(path, (sftp, done) => sftp.close(handle, done));
      return listing;
    },

    async fetch(file, to) {
      const isWhole = await download(session, onServer(file.path), file.size, to).catch(unlessMissing);
      if (isWhole === undefined && file.path.includes("\uFFFD"))
        throw new PathRefused("Its name is not UTF-8. Have it renamed.");
      if (!isWhole) return false;
      const after = await stat(onServer(file.path));
      return after ? versionOf(after) === file.version : "last copy";
    },

    async put(from, path) {
      const to = onServer(path);
      const draft = posix.join(posix.dirname(to), draftName(home.dir, to));
      await makeFolder(posix.dirname(to));
      try {
        await upload(session, from, draft);
        if ((await stat(draft))?.size !== statSync(from).size)
          throw new PathRefused(`${to}: the server holds another number of bytes than were sent.`);
        await rename(draft, to);
      } catch (error) {
        await unlink(draft).catch(() => {});
        throw error instanceof PathRefused ? new PathRefused(error.message.replace(draft, () => to)) : error;
      }
    },

    async move(file, to) {
      await makeFolder(posix.dirname(onServer(to)));
      if (!(await isUnchanged(file))) return false;
      await rename(onServer(file.path), onServer(to));
      return true;
    },

    async remove(file) {
      if (!(await isUnchanged(file))) return false;
      await unlink(onServer(file.path)).catch(unlessMissing);
      return true;
    },

    async removeEmptyFolder(folder) {
      await ask(folder, (sftp, done) => sftp.rmdir(onServer(folder), done)).catch(unlessRefused);
    },

    close: session.close,
  };
}
