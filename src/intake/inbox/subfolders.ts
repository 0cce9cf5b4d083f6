// The files below an inbox whose names, folders included, a spec asks for.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { companionRole, foldersOf } from "../../format/delivery/companions.js";
import { nameMatcher } from "../../format/name-pattern.js";
import { sidecarRole, specsByName } from "../../format/names.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import { localInboxes, type Inbox } from "../../spec/inbox-settings.js";
import { hasCode } from "../../system/disk.js";
import { inboxError } from "../fault.js";

export const LEFT_ALONE = /^(\.|~\$)|\.(tmp|part|filepart|crdownload)$/i;

/** Other files in a subfolder may be somebody else's, so they stay where they are. */
export const isAskedFor = (name: string, specs: Specs): boolean =>
  specsByName(name, specs).length > 0 || companionRole(name, specs) !== null || sidecarRole(name, specs) !== null;

/** Folders that have another use, even if they lie below an inbox. */
export function foldersInUse({ settings: { inboxes }, folders }: Home): Set<string> {
  const receipts = localInboxes(inboxes).flatMap(({ receipts }) => receipts ?? []);
  return new Set([...[...inboxes, ...receipts].map(({ path }) => path), ...Object.values(folders)]);
}

/** Lists one folder below an inbox. One that no spec wants files from need not be readable. */
type ListBelow<File> = (
  folder: string[],
  isWanted: boolean,
) => Promise<{ files: Map<string, File>; folders: string[] }>;

/** By their names in the inbox, with `/`. No folder is listed that lies deeper than some pattern reaches. */
export async function filesAskedFor<File>(inbox: Inbox, specs: Specs, list: ListBelow<File>) {
  const found = new Map<string, File>();
  const patterns = [...specs.entities.values()]
    .filter(({ entity }) => inbox.entities?.includes(entity) ?? true)
    .flatMap(foldersOf)
    .filter((pattern) => pattern !== ".");
  const deepest = Math.max(...patterns.map((pattern) => pattern.split("/").length));

  async function walk(folder: string[]): Promise<void> {
    const isWanted = folder.length > 0 && patterns.some((pattern) => nameMatcher(pattern)(folder.join("/")));
    if (!isWanted && folder.length === deepest) return;
    const { files, folders } = await list(folder, isWanted);
    for (const [own, file] of isWanted ? files : []) {
      const name = [...folder, own].join("/");
      if (!LEFT_ALONE.test(own) && isAskedFor(name, specs)) found.set(name, file);
    }
    for (const own of folder.length < deepest ? folders : [])
      if (own !== "" && !LEFT_ALONE.test(own)) await walk([...folder, own]);
  }

  if (patterns.length > 0) await walk([]);
  return found;
}

export async function namesBelow(home: Home, inbox: Inbox, specs: Specs): Promise<string[]> {
  const inUse = foldersInUse(home);
  const found = await filesAskedFor(inbox, specs, async (folder, isWanted) => {
    const path = join(inbox.path, ...folder);
    const entries = await readdir(path, { withFileTypes: true }).catch((error: unknown) =>
      isWanted && !hasCode(error, "ENOENT") ? Promise.reject(inboxError(path, error)) : [],
    );
    const folders = entries.filter((entry) => entry.isDirectory() && !inUse.has(join(path, entry.name)));
    return {
      files: new Map(entries.filter((entry) => entry.isFile()).map((entry) => [entry.name, entry])),
      folders: folders.map(({ name }) => name),
    };
  });
  return [...found.keys()];
}
