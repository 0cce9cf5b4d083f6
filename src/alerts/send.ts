// Empties the outbox: one message a channel for all that is in it. An alert leaves only once it has been accepted.
import { hostname } from "node:os";
import { channelsOf, markSent, markUnsent, raiseAlerts, unsentAlerts } from "../control/alerts.js";
import type { Alert, Channel, NewAlert } from "../control/alerts.js";
import { safeMessage } from "../creds/redact.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import { visible } from "../values/visible.js";

export interface Message {
  subject: string;
  text: string;
  alerts: Pick<Alert, "kind" | "subject" | "text" | "fileId" | "raisedAt">[];
}

/** Chat services refuse long messages. */
const MOST_TEXT = 30_000;
const MOST_SUBJECTS = 3;

function composeMessage(home: Home, alerts: Alert[]): Message {
  const headings = [...new Set(alerts.map(({ kind, subject }) => `${subject} ${kind.replaceAll("-", " ")}`))];
  const more = headings.length > MOST_SUBJECTS ? `, and ${headings.length - MOST_SUBJECTS} more` : "";
  let length = 0;
  const listed = alerts.filter(({ text }, index) => (length += text.length) <= MOST_TEXT || index === 0);
  const paragraphs = listed.map(({ text }) => text.split("\n").map(visible).join("\n"));
  if (listed.length < alerts.length) paragraphs.push(`And ${alerts.length - listed.length} more. See: gateway alerts`);
  return {
    subject: visible(`[gateway] ${headings.slice(0, MOST_SUBJECTS).join(", ")}${more}`),
    text: [...paragraphs, `From the gateway on ${hostname()}, ${home.dir}`].join("\n\n"),
    alerts: listed.map(({ kind, subject, text, fileId, raisedAt }) => ({ kind, subject, text, fileId, raisedAt })),
  };
}

/** Returns an alert for each recipient whom it did not reach, though it reached others. */
export async function sendOn(home: Home, channel: Channel, message: Message): Promise<NewAlert[]> {
  if (channel === "email") {
    const { sendEmail } = await import("./email.js");
    return (await sendEmail(home, message)).map((address) => recipientAlert(home, address));
  }
  const { sendWebhook } = await import("./webhook.js");
  await sendWebhook(home, message);
  return [];
}

function recipientAlert(home: Home, address: string): NewAlert {
  const text = `The mail server turned down ${address}, so a message did not reach it. Check alerts.email.to in gateway.yaml.`;
  return { kind: "recipient-refused", subject: address, cause: `${address} ${todayIn(home)}`, text };
}

/** Returns why any channel could not be served. Its alerts stay for the next pass. */
export async function sendOutbox(
  home: Home,
  channels = channelsOf(home),
): Promise<{ channel: Channel; message: string }[]> {
  const failures = await Promise.all(
    channels.map(async (channel) => {
      if (unsentAlerts(home, channel).length === 0) return [];
      return withLock(home, `alerts-${channel}`, () => sendUnsent(home, channel));
    }),
  );
  return failures.flat();
}

async function sendUnsent(home: Home, channel: Channel) {
  // Read under the lock: another command may have sent them meanwhile.
  const alerts = unsentAlerts(home, channel);
  if (alerts.length === 0) return [];
  try {
    raiseAlerts(home, await sendOn(home, channel, composeMessage(home, alerts)));
  } catch (error) {
    markUnsent(home, channel, safeMessage(error));
    return [
      {
        channel,
        message: `Alerts could not be sent by ${channel}, and are kept for the next pass: ${safeMessage(error)}`,
      },
    ];
  }
  markSent(home, channel, alerts.at(-1)!.id);
  return [];
}
