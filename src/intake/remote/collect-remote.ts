// One look at an inbox on a connection: list it, copy what is new, take what is ready, and clear that away there.
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Home } from "../../home/home.js";
import { withLock } from "../../home/locks.js";
import type { Specs } from "../../spec/entity-spec.js";
import { inboxName, type RemoteInbox } from "../../spec/inbox-settings.js";
import { withStore } from "../../stores/open.js";
import type { Store } from "../../stores/store.js";
import { byMessage, faultOf } from "../fault.js";
import { collect, type Collected } from "../inbox/collect.js";
import { clearTaken } from "./clear-taken.js";
import { updateCopies } from "./copies.js";
import { recordLook } from "./last-look.js";
import { listInbox } from "./list.js";

/** A folder that the login may not read would otherwise give a fault for each of its files. */
const MOST_FAULTS = 10;

interface Looking {
  /** For a caller that will look again at the inbox's `every`. */
  watching?: boolean;
  signal?: AbortSignal;
  onTaken?(): void;
}

/** Only a listing shows that a file has stayed unchanged, so one that is settling gets a second, and no more. */
export async function collectRemote(home: Home, specs: Specs, inbox: RemoteInbox, looking: Looking = {}) {
  const { lookAgainAt, faults } = await look(home, specs, inbox, looking);
  const pause = (lookAgainAt ?? Infinity) - Date.now();
  if (pause >= (looking.watching ? inbox.remote.every : Infinity)) return faults;
  await sleep(Math.max(0, pause) + 2, undefined, { signal: looking.signal });
  return (await look(home, specs, inbox, looking)).faults;
}

function look(home: Home, specs: Specs, inbox: RemoteInbox, { watching = false, signal, onTaken }: Looking) {
  let listedAt: number | null = null;

  async function through(store: Store): Promise<Omit<Collected, "taken">> {
    const listed = await listInbox(home, specs, inbox, store);
    listedAt = Date.now();
    const { listing, faults, isLost } = await updateCopies({ home, inbox, store, watching }, listed, listedAt);
    signal?.throwIfAborted();
    const collected = await collect(home, specs, { watching, remote: listing });
    if (collected.taken > 0) onTaken?.();
    const uncleared = isLost ? [] : await clearTaken(home, specs, inbox, store, listed);
    const all = [...faults.sort(byMessage).slice(0, MOST_FAULTS), ...collected.faults, ...uncleared];
    return { lookAgainAt: isLost ? null : collected.lookAgainAt, faults: all };
  }

  return withLock(home, `inbox-${basename(inbox.path)}`, async () => {
    const result = await withStore(home, inbox.remote.connection, through, { signal }).catch((error) => ({
      lookAgainAt: null,
      faults: [faultOf(error, `The inbox ${inboxName(inbox)} cannot be read`)],
    }));
    // A look that was stopped on purpose has met no fault.
    signal?.throwIfAborted();
    recordLook(home, inbox, listedAt, result.faults);
    return result;
  });
}
