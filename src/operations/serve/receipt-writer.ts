// Writes receipts as files are decided, by `serve` or by any other command.
import { inboxName } from "../../spec/inbox-settings.js";
import { sendReceipts } from "../receipts.js";
import { forEachInbox } from "./for-each-inbox.js";
import type { Service } from "./service.js";

const LOOK_EVERY_MS = 500;
const RETRY_MS = 10_000;

export const receiptWriter: Service = async (serving) =>
  forEachInbox(serving, {
    inboxesOf: (inboxes) => inboxes.filter(({ receipts }) => receipts),
    partOf: (inbox) => `receipts ${inboxName(inbox)}`,
    work: ({ home, specs }, inbox, signal) => sendReceipts(home, specs, inbox, signal),
    interval: (inbox, faults) => (faults.length > 0 ? (inbox.remote?.every ?? RETRY_MS) : LOOK_EVERY_MS),
  });
