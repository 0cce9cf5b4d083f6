// The receipts that have yet to be written. An entry commits with the decision, so a crash loses none.
import { join } from "node:path";
import type { Home } from "../home/home.js";
import { inboxName, type Inbox } from "../spec/inbox-settings.js";
import { statement } from "./control.js";

export interface QueuedReceipt {
  id: number;
  fileId: number;
}

type Decided = { id: number; name: string; origin: string };

export const receiptsChannel = (inbox: Inbox): string => `receipts ${inboxName(inbox)}`;

function channelsFor({ settings }: Home, { name, origin }: Decided): string[] {
  return settings.inboxes.filter(({ path, receipts }) => receipts && join(path, name) === origin).map(receiptsChannel);
}

/** In the caller's transaction. A file that is decided anew goes to the end of its receipts' queue. */
export function queueReceiptsLast(home: Home, file: Decided): void {
  for (const channel of channelsFor(home, file))
    statement(home, "INSERT OR REPLACE INTO decided_outbox (channel, fileId) VALUES (?, ?)").run(channel, file.id);
}

/** For a file whose receipt no longer says what it should. */
export function queueReceipts(home: Home, file: Decided): void {
  for (const channel of channelsFor(home, file))
    statement(home, "INSERT OR IGNORE INTO decided_outbox (channel, fileId) VALUES (?, ?)").run(channel, file.id);
}

/** In the order of their decisions. */
export function queuedReceipts(home: Home, channel: string): QueuedReceipt[] {
  return statement<QueuedReceipt>(home, "SELECT id, fileId FROM decided_outbox WHERE channel = ? ORDER BY id").all(
    channel,
  );
}

export function markReceiptSent(home: Home, { id }: QueuedReceipt): void {
  statement(home, "DELETE FROM decided_outbox WHERE id = ?").run(id);
}
