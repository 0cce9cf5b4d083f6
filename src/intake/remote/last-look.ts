// How the last look at an inbox on a connection went. `status` and the page tell that, and ask no server.
import { basename } from "node:path";
import { quickTransaction } from "../../control/control.js";
import { readFact, writeFact } from "../../control/facts.js";
import type { Home } from "../../home/home.js";
import type { RemoteInbox } from "../../spec/inbox-settings.js";
import type { Fault } from "../fault.js";

export interface LastLook {
  /** The last time that it could be listed. */
  listedAt: string | null;
  faults: Fault[];
}

type Stored = LastLook & { settings: string };

const factOf = ({ path }: RemoteInbox) => `inbox ${basename(path)}`;

/** Faults that were met under other settings may have been mended. */
export function lastLookAt(home: Home, inbox: RemoteInbox): LastLook {
  const stored = readFact<Stored>(home, factOf(inbox));
  return {
    listedAt: stored?.listedAt ?? null,
    faults: stored?.settings === JSON.stringify(inbox) ? stored.faults : [],
  };
}

export function recordLook(home: Home, inbox: RemoteInbox, listedAt: number | null, faults: Fault[]): void {
  const at = listedAt === null ? lastLookAt(home, inbox).listedAt : new Date(listedAt).toISOString();
  const stored: Stored = { listedAt: at, faults, settings: JSON.stringify(inbox) };
  quickTransaction(home, () => writeFact(home, factOf(inbox), stored));
}
