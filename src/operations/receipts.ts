// Tells each sender what became of its files, in a folder that it can read.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import pLimit from "p-limit";
import { quickTransaction } from "../control/control.js";
import { readFact, writeFact } from "../control/facts.js";
import { fileById, isDecided, selectFiles, sharesOf, type FileRecord } from "../control/files.js";
import { markReceiptSent, queuedReceipts, receiptsChannel, type QueuedReceipt } from "../control/receipt-outbox.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import { pathPart } from "../home/path-part.js";
import { faultOf, type Fault } from "../intake/fault.js";
import type { Specs } from "../spec/entity-spec.js";
import type { Inbox } from "../spec/inbox-settings.js";
import { placeName } from "../spec/store-settings.js";
import { withStore } from "../stores/open.js";
import { PathRefused, type Store } from "../stores/store.js";
import { removeTree } from "../system/file-tree.js";
import { CHECK_NAME } from "./senders/problems.js";
import { mayHaveComeEncrypted, faultyShareAmong, viewForSender, type SentFile } from "./senders/view.js";

const ENDING = ".receipt.json";
const LONGEST_NAME_BYTES = 255;

/** How many of an inbox's receipts wait, and why the last try failed. */
export function unsentReceipts(home: Home, inbox: Inbox): { count: number; faults: Fault[] } {
  const count = inbox.receipts ? queuedReceipts(home, receiptsChannel(inbox)).length : 0;
  return { count, faults: (count > 0 && readFact<Fault[]>(home, receiptsChannel(inbox))) || [] };
}

export async function sendAllReceipts(home: Home, specs: Specs): Promise<Fault[]> {
  return (await Promise.all(home.settings.inboxes.map((inbox) => sendReceipts(home, specs, inbox)))).flat();
}

/** Those that cannot be written are kept for the next time. */
export async function sendReceipts(home: Home, specs: Specs, inbox: Inbox, signal?: AbortSignal): Promise<Fault[]> {
  if (unsentReceipts(home, inbox).count === 0) return [];
  const channel = receiptsChannel(inbox);
  const { connection } = inbox.receipts!;
  return withLock(home, channel, async () => {
    const faults = await withStore(home, connection, (store) => writeAll(home, specs, inbox, store), { signal }).then(
      () => [],
      (error) => [
        faultOf(error, `Receipts cannot be written to ${placeName(inbox.receipts!)}, and are kept for later`),
      ],
    );
    if (!signal?.aborted) quickTransaction(home, () => writeFact(home, channel, faults));
    return faults;
  });
}

async function writeAll(home: Home, specs: Specs, inbox: Inbox, store: Store): Promise<void> {
  const folder = join(home.folders.work, pathPart(receiptsChannel(inbox)));
  // The shares of one file have one receipt between them.
  const byName = new Map<string, QueuedReceipt[]>();
  for (const entry of queuedReceipts(home, receiptsChannel(inbox))) {
    const name = fileById(home, entry.fileId)?.name;
    if (name !== undefined) byName.set(name, [...(byName.get(name) ?? []), entry]);
  }

  const errors: unknown[] = [];
  let isLost = false;
  async function write([name, entries]: [string, QueuedReceipt[]], at: number): Promise<void> {
    const receipt = receiptOf(home, specs, inbox, name);
    if (receipt && Buffer.byteLength(posix.basename(name) + ENDING) <= LONGEST_NAME_BYTES) {
      const draft = join(folder, `${at}`);
      writeFileSync(draft, `${JSON.stringify(receipt)}\n`);
      await store.put(draft, posix.join(inbox.receipts!.path, name + ENDING));
      rmSync(draft);
    }
    quickTransaction(home, () => entries.forEach((entry) => markReceiptSent(home, entry)));
  }

  mkdirSync(folder, { recursive: true });
  await pLimit(store.parallel).map(byName, async (each, at) => {
    if (isLost) return;
    await write(each, at).catch((error) => {
      isLost ||= !(error instanceof PathRefused);
      errors[at] = error;
    });
  });
  removeTree(folder);
  if (errors.length > 0) throw errors.find(Boolean);
}

/** A name has one receipt, so that is of the newest decided file of that name. */
function receiptOf(home: Home, specs: Specs, { path, entities }: Inbox, name: string): SentFile | null {
  const clause = "WHERE origin = ? AND status NOT IN ('arriving', 'held') ORDER BY id DESC LIMIT 1";
  const [last] = selectFiles(home, clause, join(path, name));
  if (!last) return null;
  // A receipt is not encrypted, so it quotes nothing that was.
  const viewOf = (share: FileRecord) =>
    viewForSender(home, specs, { entities, seesValues: !mayHaveComeEncrypted(share), advice: CHECK_NAME }, share);
  const shares = sharesOf(home, last).filter(({ status }) => isDecided(status));
  const first = viewOf(faultyShareAmong(home, shares) ?? shares[0]!);
  return last.bundle === null ? first : { ...first, shares: shares.map(viewOf) };
}
