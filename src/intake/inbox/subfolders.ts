// The files below an inbox whose names, folders included, a spec asks for.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { companionRole, foldersOf } from "../../format/delivery/companions.js";
import { nameMatcher } from "../../format/name-pattern.js";
import { sidecarRole, specsByName } from "../../format/names.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { Inbox } from "../../spec/settings.js";
import { hasCode } from "../../system/disk.js";
import { inboxError } from "../fault.js";

export const LEFT_ALONE = /^(\.|~\$)|\.(tmp|part|filepart|crdownload)$/i;

/** Other files in a subfolder may be somebody else's, so they stay where they are. */
export const isAskedFor = (name: string, specs: Specs): boolean =>
  specsByName(name, specs).length > 0 || companionRole(name, specs) !== null || sidecarRole(name, specs) !== null;

/** Folders that have another use, even if they lie below an inbox. */
export const foldersInUse = (home: Home): Set<string> =>
  new Set([...home.settings.inboxes.map(({ path }) => path), ...Object.values(home.folders)]);

/** Relative to the inbox, with `/`. No folder is listed that lies deeper than some pattern reaches. */
export async function namesBelow(home: Home, inbox: Inbox, specs: Specs): Promise<string[]> {
  const patterns = [...specs.entities.values()]
    .filter(({ entity }) => inbox.entities?.includes(entity) ?? true)
    .flatMap(foldersOf)
    .filter((pattern) => pattern !== ".");
  if (patterns.length === 0) return [];
  const deepest = Math.max(...patterns.map((pattern) => pattern.split("/").length));
  const inUse = foldersInUse(home);
  const names: string[] = [];

  async function list(folder: string[]): Promise<void> {
    const path = join(inbox.path, ...folder);
    const isWanted = patterns.some((pattern) => nameMatcher(pattern)(folder.join("/")));
    if (!isWanted && folder.length === deepest) return;
    const entries = await readdir(path, { withFileTypes: true }).catch((error: unknown) =>
      isWanted && !hasCode(error, "ENOENT") ? Promise.reject(inboxError(path, error)) : [],
    );
    for (const entry of entries.filter(({ name }) => !LEFT_ALONE.test(name))) {
      const name = [...folder, entry.name];
      if (entry.isFile() && isWanted && folder.length > 0 && isAskedFor(name.join("/"), specs))
        names.push(name.join("/"));
      if (entry.isDirectory() && folder.length < deepest && !inUse.has(join(path, entry.name))) await list(name);
    }
  }

  await list([]);
  return names;
}
