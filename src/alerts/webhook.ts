import { hideSecret } from "../creds/redact.js";
import type { Home } from "../home/home.js";
import { withAnswer } from "../http/send.js";
import type { Message } from "./send.js";

const TIMEOUT_MS = 10_000;

/** It goes round the proxy unless told otherwise, so that it can still say that the proxy's password has expired. */
export async function sendWebhook(home: Home, { text, alerts }: Message): Promise<void> {
  const webhook = home.settings.alerts.webhook!;
  const url = new URL(webhook.url);
  // Whoever knows the address can post to it.
  for (const secret of [webhook.url, url.href]) hideSecret(secret);
  // Chat services take angle brackets for links and mentions, and a file's name is a sender's text.
  const body = JSON.stringify({ text: text.replaceAll("<", "‹").replaceAll(">", "›"), alerts });
  const headers = { "content-type": "application/json" };
  const limits = { timeout: TIMEOUT_MS, signal: AbortSignal.timeout(3 * TIMEOUT_MS) };
  await withAnswer(
    home,
    { url, method: "POST", headers, body, via: webhook.proxy ? "proxy" : "direct", ...limits },
    async ({ statusCode }) => {
      if (statusCode >= 300) throw new Error(`The webhook answered ${statusCode}.`);
    },
  );
}
