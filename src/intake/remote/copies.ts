// Keeps a copy, in the home, of each file on a connection that has not been taken. The rules of an inbox then work on those.
// Every such file has something under its name, even if only a part of it could be read, so that a delivery never
// looks complete without it.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { quickTransaction } from "../../control/control.js";
import { forgetRemoteFile, rememberCopy, remoteFile, type RemoteFile } from "../../control/remote-files.js";
import { nameKey } from "../../format/delivery/sets.js";
import type { Home } from "../../home/home.js";
import type { RemoteInbox } from "../../spec/inbox-settings.js";
import { placeName } from "../../spec/store-settings.js";
import { PathRefused, type Store, type StoredFile } from "../../stores/store.js";
import { syncFile } from "../../system/disk.js";
import { filesBelow } from "../../system/file-tree.js";
import { makePrivateFolder } from "../../system/permissions.js";
import { UsageError } from "../../values/errors.js";
import { number } from "../../values/words.js";
import { faultOf, type Fault } from "../fault.js";
import { namesBeingTaken } from "../inbox/claim.js";
import type { RemoteListing } from "../inbox/find.js";
import { statFile, withoutRenames } from "../inbox/signature.js";

/** Under `serve`, a larger file that is changing is fetched again only once a listing shows that it has stopped. */
const ALWAYS_FETCHED_BYTES = 4 * 2 ** 20;
/** How far behind ours a server's clock may be, for a file still to be known as just written. */
const CLOCK_SKEW_MS = 5000;
/** The version of a file that its server removed as soon as it had been read. */
const LAST_COPY = "last copy";
const GROWING = "It is still growing.";

interface Copying {
  home: Home;
  inbox: RemoteInbox;
  store: Store;
  watching: boolean;
}

type Named = StoredFile & { name: string };

export async function updateCopies(copying: Copying, listed: Map<string, StoredFile>, listedAt: number) {
  const { inbox, store } = copying;
  const faults: Fault[] = [];
  const listing: RemoteListing = { inbox, listedAt, files: new Map() };
  const wanted = untaken(copying, listed).filter((file) => !isCopied(copying, file));
  for (const [name, { modifiedAt }] of listed) listing.files.set(name, { modifiedAt, waits: null });

  // A write within the same tick of the store's clock would not show, so a file is read only once that tick is over.
  const newest = wanted.reduce((latest, { modifiedAt }) => Math.max(latest, modifiedAt), 0);
  const pause = Math.min(listedAt, newest + CLOCK_SKEW_MS) + store.timeGrain - Date.now();
  if (pause > 0) await sleep(pause);

  let lost: Fault | undefined;
  await pLimit(store.parallel).map(wanted, async (file) => {
    const state = listing.files.get(file.name)!;
    try {
      state.waits = lost?.message ?? ((await copy(copying, file)) ? null : GROWING);
    } catch (error) {
      const fault = faultOf(error, `${placeName({ ...inbox.remote, path: file.path })} could not be fetched`);
      const isOwn = error instanceof PathRefused || error instanceof UsageError || "path" in Object(error);
      if (isOwn || !lost) faults.push(fault);
      if (!isOwn) lost ??= fault;
      state.waits = fault.message;
    }
    if (state.waits !== null) holdPlace(copying, file);
  });
  // A file that was cut off may be older than those that came, and nothing tells its date yet. So they wait for it.
  if (lost) for (const state of listing.files.values()) state.waits ??= lost.message;
  return { listing, faults, isLost: lost !== undefined };
}

const isLastCopy = (known?: RemoteFile) => known?.version === LAST_COPY && !known.isTaken;

/** Removes every other copy: its file has left the store, or has been taken. */
function untaken({ home, inbox: { path: folder } }: Copying, listed: Map<string, StoredFile>): Named[] {
  makePrivateFolder(dirname(folder));
  makePrivateFolder(folder);
  const copies = filesBelow(folder);
  // These copies are on the way to data/held, or cannot be had again. Nothing is fetched over them, and they stay.
  const lastCopies = copies.filter((name) => isLastCopy(remoteFile(home, { folder, name })));
  const fixed = new Set([...namesBeingTaken(home, folder), ...lastCopies]);
  const keys = new Set<string>();
  const files: Named[] = [];
  for (const [name, file] of listed) {
    const known = remoteFile(home, { folder, name });
    if (fixed.has(name) || (known?.isTaken && known.version === file.version)) continue;
    // Some disks cannot hold two names that differ only in case, so the second waits until the first has gone.
    if (!keys.has(nameKey(name))) files.push({ ...file, name });
    keys.add(nameKey(name));
  }

  const kept = new Set([...fixed, ...files.map(({ name }) => name)]);
  for (const name of copies.filter((name) => !kept.has(name))) {
    rmSync(join(folder, name));
    if (!remoteFile(home, { folder, name })?.isTaken) forgetRemoteFile(home, { folder, name });
  }
  for (const draft of readdirSync(folder).filter((name) => name.startsWith(".fetching-"))) rmSync(join(folder, draft));
  return files;
}

/** A server chooses its files' names, so none is let out of the folder. */
function placeOf({ inbox }: Copying, { name }: Named): string {
  const path = join(inbox.path, name);
  const isPlain = !/[\\\0]/.test(name) && name.split("/").every((part) => part !== "" && !part.startsWith("."));
  if (isPlain && !relative(inbox.path, path).startsWith("..")) return path;
  throw new PathRefused("No file here can have its name. Have it renamed.");
}

function copyOf(copying: Copying, file: Named): string | null {
  try {
    const found = statFile(placeOf(copying, file));
    return found && withoutRenames(found.signature);
  } catch {
    // Its name cannot be used here, and fetching it will say so.
    return null;
  }
}

function isCopied(copying: Copying, file: Named): boolean {
  const known = remoteFile(copying.home, { folder: copying.inbox.path, name: file.name });
  return known?.version === file.version && known.copy !== null && known.copy === copyOf(copying, file);
}

/** Returns whether the copy is of the whole file as it was listed. */
async function copy(copying: Copying, file: Named): Promise<boolean> {
  const { home, inbox, store, watching } = copying;
  const path = placeOf(copying, file);
  const key = { folder: inbox.path, name: file.name };
  const remember = (copy: string | null, version = file.version) =>
    quickTransaction(home, () => rememberCopy(home, key, version, copy));
  const { fileBytes } = home.settings.limits;
  if (file.size > fileBytes) {
    const sizes = `It holds ${number(file.size)} bytes, and limits.fileBytes is ${number(fileBytes)}`;
    throw new UsageError(`${sizes}. Raise that in gateway.yaml, or have the file removed.`);
  }
  const isChanging = statFile(path) !== null && remoteFile(home, key)?.version !== file.version;
  if (watching && isChanging && file.size > ALWAYS_FETCHED_BYTES) {
    remember(null);
    return false;
  }

  const draft = join(inbox.path, `.fetching-${randomUUID()}`);
  try {
    writeFileSync(draft, "", { flag: "wx" });
    const fetched = await store.fetch(file, draft);
    if (fetched) await syncFile(draft);
    mkdirSync(dirname(path), { recursive: true });
    renameSync(draft, path);
    remember(fetched ? copyOf(copying, file) : null, fetched === LAST_COPY ? LAST_COPY : file.version);
    return fetched !== false;
  } finally {
    rmSync(draft, { force: true });
  }
}

function holdPlace(copying: Copying, file: Named): void {
  try {
    mkdirSync(dirname(placeOf(copying, file)), { recursive: true });
    writeFileSync(placeOf(copying, file), "", { flag: "wx" });
  } catch {
    // An earlier copy holds its place, or nothing can, and then its fault has said why.
  }
}
