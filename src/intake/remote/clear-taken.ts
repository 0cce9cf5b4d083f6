// Deletes or moves, on its connection, each file that has been taken.
import { posix } from "node:path";
import pLimit from "p-limit";
import { quickTransaction } from "../../control/control.js";
import { flushQuickTransactions } from "../../control/facts.js";
import { forgetRemoteFile, remoteFile } from "../../control/remote-files.js";
import { companionRole } from "../../format/delivery/companions.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { RemoteInbox } from "../../spec/inbox-settings.js";
import { placeName } from "../../spec/store-settings.js";
import { PathRefused, type Store, type StoredFile } from "../../stores/store.js";
import { byMessage, faultOf, type Fault } from "../fault.js";

export async function clearTaken(
  home: Home,
  specs: Specs,
  { path: folder, remote }: RemoteInbox,
  store: Store,
  listed: Map<string, StoredFile>,
): Promise<Fault[]> {
  const { onceTaken } = remote;
  if (onceTaken === "leave") return [];
  const taken = [...listed].filter(([name, { version }]) => {
    const known = remoteFile(home, { folder, name });
    return known?.isTaken && known.version === version;
  });
  if (taken.length === 0) return [];
  // So that no power cut forgets a file that has left the store.
  flushQuickTransactions(home);

  const faults: Fault[] = [];
  let isLost = false;
  await pLimit(store.parallel).map(taken, async ([name, file]) => {
    try {
      if (isLost) return;
      const isGone = await (onceTaken === "delete"
        ? store.remove(file)
        : store.move(file, posix.join(onceTaken.move, name)));
      if (isGone) quickTransaction(home, () => forgetRemoteFile(home, { folder, name }));
    } catch (error) {
      isLost ||= !(error instanceof PathRefused);
      const verb = onceTaken === "delete" ? "deleted" : "moved";
      const fault = faultOf(error, `${placeName({ ...remote, path: file.path })} was taken, but could not be ${verb}`);
      const advice = isLost ? "" : " It will not be taken again. Give the login that right, or use then: leave.";
      faults.push({ ...fault, message: fault.message + advice });
    }
  });
  // One stands for them all, and the same one each time, so that it is alerted once.
  if (faults.length > 0) return faults.sort(byMessage).slice(0, 1);

  // A folder whose marker has been taken is finished with. Left in its inbox, it would be listed for ever.
  for (const [name, { path }] of taken)
    if (name.includes("/") && companionRole(name, specs)?.kind === "done")
      await store.removeEmptyFolder(posix.dirname(path));
  return [];
}
