// Empties the outbox: one message a channel for all that is in it. An alert leaves only once it has been accepted.
import { channelsOf, markSent, markUnsent, raiseAlerts, unsentAlerts } from "../control/alerts.js";
import type { Channel, NewAlert } from "../control/alerts.js";
import { ownerChannel, ownersWithAlerts, type OwnerChannel } from "../control/owner-outbox.js";
import { safeMessage } from "../creds/redact.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import type { Specs } from "../spec/entity-spec.js";
import { composeMessage, type Message } from "./message.js";
import { addressOwnersAlerts } from "./owners.js";

/** Returns an alert for each recipient whom it did not reach, though it reached others. */
export async function sendOn(home: Home, channel: Channel, message: Message): Promise<NewAlert[]> {
  if (channel === "email") {
    const { sendEmail } = await import("./email.js");
    return (await sendEmail(home, message)).map((to) => recipientAlert(home, to, "alerts.email.to in gateway.yaml"));
  }
  const { sendWebhook } = await import("./webhook.js");
  await sendWebhook(home, message);
  return [];
}

/** An owner gets a message of its own, since the others may tell of feeds that are not its business. */
async function sendToOwner(home: Home, address: string, message: Message): Promise<NewAlert[]> {
  const { isTakenFor } = await import("./email.js");
  return (await isTakenFor(home, address, message)) ? [] : [recipientAlert(home, address, "notify.email in the specs")];
}

function recipientAlert(home: Home, address: string, setting: string): NewAlert {
  const text = `The mail server turned down ${address}, so a message did not reach it. Check ${setting}.`;
  return { kind: "recipient-refused", subject: address, cause: `${address} ${todayIn(home)}`, text };
}

interface Queue {
  name: Channel | OwnerChannel;
  send(message: Message): Promise<NewAlert[]>;
}

function queuesOf(home: Home, channel: Channel): Queue[] {
  const owners = channel === "email" ? ownersWithAlerts(home) : [];
  return [
    { name: channel, send: (message) => sendOn(home, channel, message) },
    ...owners.map((to): Queue => ({ name: ownerChannel(to), send: (message) => sendToOwner(home, to, message) })),
  ];
}

/** Returns why any channel could not be served. Its alerts stay for the next pass. */
export async function sendOutbox(
  home: Home,
  specs: Specs,
  channels = channelsOf(home),
): Promise<{ channel: Channel; message: string }[]> {
  if (channels.includes("email")) addressOwnersAlerts(home, specs);
  const failures = await Promise.all(
    channels.map(async (channel) => {
      if (queuesOf(home, channel).every(({ name }) => unsentAlerts(home, name).length === 0)) return [];
      return withLock(home, `alerts-${channel}`, () => sendUnsent(home, channel));
    }),
  );
  return failures.flat();
}

async function sendUnsent(home: Home, channel: Channel) {
  const errors: string[] = [];
  // Read under the lock: another command may have sent them meanwhile.
  for (const { name, send } of queuesOf(home, channel)) {
    const alerts = unsentAlerts(home, name);
    if (alerts.length === 0) continue;
    try {
      raiseAlerts(home, await send(composeMessage(home, alerts)));
      markSent(home, name, alerts.at(-1)!.id);
    } catch (error) {
      markUnsent(home, name, safeMessage(error));
      // One recipient's trouble holds up no other. A second failure shows that it is the server's.
      if (errors.push(safeMessage(error)) > 1) break;
    }
  }
  const message = `Alerts could not be sent by ${channel}, and are kept for the next pass: ${errors[0]}`;
  return errors.length > 0 ? [{ channel, message }] : [];
}
