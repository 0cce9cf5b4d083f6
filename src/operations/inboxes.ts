// How the inboxes on connections, and the receipts, stood when they were last tried. No server is asked.
import type { Home } from "../home/home.js";
import type { Fault } from "../intake/fault.js";
import { lastLookAt } from "../intake/remote/last-look.js";
import { inboxName, remoteInboxes } from "../spec/inbox-settings.js";
import { unsentReceipts } from "./receipts.js";

/** The object that `status --json` prints. */
export interface InboxView {
  name: string;
  /** Set for one on a connection. Null until it has been listed. */
  listedAt?: string | null;
  unsentReceipts: number;
  faults: Fault[];
}

/** A folder here without receipts has nothing to tell, and is left out. */
export function inboxViews(home: Home): InboxView[] {
  return home.settings.inboxes
    .filter(({ remote, receipts }) => remote || receipts)
    .map((inbox) => {
      const [look] = remoteInboxes([inbox]).map((remote) => lastLookAt(home, remote));
      const { count, faults } = unsentReceipts(home, inbox);
      const listed = look && { listedAt: look.listedAt };
      return { name: inboxName(inbox), ...listed, unsentReceipts: count, faults: [...(look?.faults ?? []), ...faults] };
    });
}
