import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Home } from "../home/home.js";
import { foldersInUse, isAskedFor, LEFT_ALONE } from "../intake/inbox/subfolders.js";
import type { Specs } from "../spec/entity-spec.js";
import { localInboxes } from "../spec/inbox-settings.js";
import { readSpecs } from "../spec/read-specs.js";
import { relativeName } from "../system/file-tree.js";
import { visible } from "../values/visible.js";

/** An inbox may be the top of a large share. */
const MOST_FOLDERS_LISTED = 200;

/** A sentence for each inbox that has files in a subfolder, where no pass will find them. */
export async function unreadSubfolders(home: Home): Promise<string[]> {
  const inboxes = localInboxes(home.settings.inboxes).map(({ path }) => path);
  let specs: Specs | undefined;
  const isRead = (name: string) => isAskedFor(name, (specs ??= readSpecs(home.dir, home.settings)));
  const files = await Promise.all(inboxes.map((inbox) => firstFileBelow(inbox, foldersInUse(home), isRead)));
  return files.flatMap((file) =>
    file === undefined
      ? []
      : `${visible(file)} is in a subfolder of an inbox, and subfolders are not read. ` +
        "Move such files into the inbox itself, add their folder to inboxes in gateway.yaml, or put it in a spec's manifest.name.",
  );
}

async function firstFileBelow(inbox: string, known: Set<string>, isRead: (name: string) => boolean) {
  const folders = [inbox];
  for (let at = 0; at < Math.min(folders.length, MOST_FOLDERS_LISTED); at++) {
    // A pass reports an inbox that cannot be listed. A subfolder that cannot be, such as lost+found, is not for senders.
    for (const entry of await readdir(folders[at]!, { withFileTypes: true }).catch(() => [])) {
      const path = join(folders[at]!, entry.name);
      if (LEFT_ALONE.test(entry.name) || known.has(path)) continue;
      if (entry.isFile() && at > 0 && !isRead(relativeName(inbox, path))) return path;
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return undefined;
}
