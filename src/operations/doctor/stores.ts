// What each inbox needs of its connection, and of the folders that it writes to.
import { writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { Home } from "../../home/home.js";
import { listInbox } from "../../intake/remote/list.js";
import { newScratchFolder } from "../../intake/work-folder.js";
import type { Specs } from "../../spec/entity-spec.js";
import { inboxName, outputsOf, remoteInboxes } from "../../spec/inbox-settings.js";
import { placeName, type Place } from "../../spec/store-settings.js";
import { withStore } from "../../stores/open.js";
import { PathRefused } from "../../stores/store.js";

export interface FolderCheck {
  name: string;
  connection: string | undefined;
  work(): Promise<unknown>;
  passed: string;
  advice: string;
}

export function folderChecks(home: Home, specs: Specs): FolderCheck[] {
  const { inboxes } = home.settings;
  const listings = remoteInboxes(inboxes).map((inbox) => ({
    name: `inbox ${inboxName(inbox)}`,
    connection: inbox.remote.connection.name,
    work: () => withStore(home, inbox.remote.connection, (store) => listInbox(home, specs, inbox, store)),
    passed: "It can be listed.",
    advice: "Check its path in gateway.yaml, and that the login may list it.",
  }));
  const outputs = new Map(inboxes.flatMap(outputsOf).map((place) => [placeName(place), place]));
  const writings = [...outputs].map(([name, place]) => ({
    name: `folder ${name}`,
    connection: place.connection?.name,
    work: () => writeProbe(home, place),
    passed: "It can be written to.",
    advice: "Let the gateway write there, or name another folder in gateway.yaml.",
  }));
  return [...listings, ...writings];
}

/** The name is hidden and always the same, so a login that may write but not delete leaves only one behind. */
async function writeProbe(home: Home, { connection, path }: Place): Promise<void> {
  const scratch = newScratchFolder(home);
  const [draft, name] = [join(scratch.path, "probe"), ".gateway-probe.tmp"];
  await withStore(home, connection, async (store) => {
    writeFileSync(draft, "");
    await store.put(draft, posix.join(path, name));
    try {
      const probe = (await store.list(path)).files.get(name);
      if (probe) await store.remove(probe);
    } catch (error) {
      if (!(error instanceof PathRefused)) throw error;
    }
  }).finally(scratch.remove);
}
