import { hideSecret } from "../creds/redact.js";
import type { Home } from "../home/home.js";
import { proxyFor, withAnswer, type Sending } from "../http/send.js";
import { hostOf, isLoopback } from "../system/hosts.js";
import type { Message } from "./send.js";

const TIMEOUT_MS = 10_000;
/** What a firewall, or a name server that knows only the company's hosts, does to a direct connection. */
const NO_WAY_THERE = /^(ENOTFOUND|EAI_AGAIN|ECONN|E\w+UNREACH|ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)/;

/** It goes round the proxy where it can, so that it can still say that the proxy's password has expired. */
export async function sendWebhook(home: Home, { text, alerts }: Message): Promise<void> {
  const webhook = home.settings.alerts.webhook!;
  const url = new URL(webhook.url);
  // Whoever knows the address can post to it.
  for (const secret of [webhook.url, url.href]) hideSecret(secret);
  // Chat services take angle brackets for links and mentions, and a file's name is a sender's text.
  const body = JSON.stringify({ text: text.replaceAll("<", "‹").replaceAll(">", "›"), alerts });
  const headers = { "content-type": "application/json" };
  const post = (via: Sending["via"]) => {
    const limits = { timeout: TIMEOUT_MS, signal: AbortSignal.timeout(3 * TIMEOUT_MS) };
    return withAnswer(home, { url, method: "POST", headers, body, via, ...limits }, async ({ statusCode }) => {
      if (statusCode >= 300) throw new Error(`The webhook answered ${statusCode}.`);
    });
  };
  if (webhook.proxy !== undefined) return post(webhook.proxy ? "proxy" : "direct");
  await post("direct").catch((error) => {
    const isBehindProxy = proxyFor(home, { url }) && !isLoopback(hostOf(url));
    if (isBehindProxy && NO_WAY_THERE.test(error.code)) return post("proxy");
    throw error;
  });
}
