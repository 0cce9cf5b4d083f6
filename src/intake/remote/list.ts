// The files of an inbox on a connection, by the same rules as those of a folder here.
import { posix } from "node:path";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import { outputsOf, type RemoteInbox } from "../../spec/inbox-settings.js";
import { placeName } from "../../spec/store-settings.js";
import { isMissing, PathRefused, type Listing, type Store, type StoredFile } from "../../stores/store.js";
import { filesAskedFor, LEFT_ALONE } from "../inbox/subfolders.js";

/** By their names in the inbox. */
export async function listInbox(home: Home, specs: Specs, inbox: RemoteInbox, store: Store) {
  const { connection, path } = inbox.remote;
  const top = await store.list(path).catch((error: Error) => {
    if (!isMissing(error)) throw error;
    throw new Error(`${error.message} Make the folder, or correct the inbox's path in gateway.yaml.`);
  });
  const inUse = home.settings.inboxes.flatMap((each) => [...outputsOf(each), ...(each.remote ? [each.remote] : [])]);
  const isInUse = (folder: string) => inUse.some((each) => placeName(each) === placeName({ connection, path: folder }));

  async function list(below: string[], isWanted: boolean): Promise<Listing> {
    const folder = posix.join(path, ...below);
    const nothing = { files: new Map(), folders: [] };
    if (below.length === 0) return top;
    if (isInUse(folder)) return nothing;
    return store.list(folder).catch((error) => {
      if (isMissing(error) || (error instanceof PathRefused && !isWanted)) return nothing;
      throw error;
    });
  }

  const atTop = [...top.files].filter(([name]) => !LEFT_ALONE.test(name));
  return new Map<string, StoredFile>([...atTop, ...(await filesAskedFor(inbox, specs, list))]);
}
