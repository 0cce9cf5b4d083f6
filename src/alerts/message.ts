// Several alerts as one message.
import { hostname } from "node:os";
import type { Alert } from "../control/alerts.js";
import type { Home } from "../home/home.js";
import { visible } from "../values/visible.js";

export interface Message {
  subject: string;
  text: string;
  alerts: Pick<Alert, "kind" | "subject" | "text" | "fileId" | "raisedAt">[];
}

/** Chat services refuse long messages. */
const MOST_TEXT = 30_000;
const MOST_SUBJECTS = 3;

export function composeMessage(home: Home, alerts: Alert[]): Message {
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
