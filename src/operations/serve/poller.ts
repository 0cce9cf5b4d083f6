// Looks at each inbox on a connection at its `every`.
import { collectRemote } from "../../intake/remote/collect-remote.js";
import { inboxName, remoteInboxes } from "../../spec/inbox-settings.js";
import { forEachInbox } from "./for-each-inbox.js";
import type { Serving } from "./service.js";

/** Returns what stops it. */
export const startPoller = (serving: Serving, onTaken: () => void) =>
  forEachInbox(serving, {
    inboxesOf: remoteInboxes,
    partOf: (inbox) => `inbox ${inboxName(inbox)}`,
    work: ({ home, specs }, inbox, signal) => collectRemote(home, specs, inbox, { watching: true, signal, onTaken }),
    interval: ({ remote }) => remote.every,
  });
