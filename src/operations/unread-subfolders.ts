import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Home } from "../home/home.js";
import { LEFT_ALONE } from "../intake/inbox/find.js";
import { visible } from "../values/visible.js";

/** An inbox may be the top of a large share. */
const MOST_FOLDERS_LISTED = 200;

/** A sentence for each inbox that has files in a subfolder, where no pass will find them. */
export async function unreadSubfolders(home: Home): Promise<string[]> {
  const inboxes = home.settings.inboxes.map(({ path }) => path);
  const known = new Set([...inboxes, ...Object.values(home.folders)]);
  const files = await Promise.all(inboxes.map((inbox) => firstFileBelow(inbox, known)));
  return files.flatMap((file) =>
    file === undefined
      ? []
      : `${visible(file)} is in a subfolder of an inbox, and subfolders are not read. ` +
        "Move such files into the inbox itself, or add their folder to inboxes in gateway.yaml.",
  );
}

async function firstFileBelow(inbox: string, known: Set<string>): Promise<string | undefined> {
  const folders = [inbox];
  for (let at = 0; at < Math.min(folders.length, MOST_FOLDERS_LISTED); at++) {
    // A pass reports an inbox that cannot be listed. A subfolder that cannot be, such as lost+found, is not for senders.
    for (const entry of await readdir(folders[at]!, { withFileTypes: true }).catch(() => [])) {
      const path = join(folders[at]!, entry.name);
      if (LEFT_ALONE.test(entry.name) || known.has(path)) continue;
      if (entry.isFile() && at > 0) return path;
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return undefined;
}
