// A request to an address that is told of things: the alerts' webhook, or the hook for events.
import { hideSecret } from "../creds/redact.js";
import type { Home } from "../home/home.js";
import { hostOf, isLoopback } from "../system/hosts.js";
import { proxyFor, withAnswer, type Sending } from "./send.js";

export interface Hook {
  url: string;
  /** Always or never through the proxy. */
  proxy?: boolean;
  creds?: string;
}

const TIMEOUT_MS = 10_000;
/** What a firewall, or a name server that knows only the company's hosts, does to a direct connection. */
const NO_WAY_THERE = /^(ENOTFOUND|EAI_AGAIN|ECONN|E\w+UNREACH|ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)/;

/**
 * Returns the answer's status. It goes round the proxy where it can, so that it can still say that the proxy's password
 * has expired.
 */
export async function askHook(home: Home, hook: Hook, request: Pick<Sending, "method" | "headers" | "body" | "again">) {
  const url = new URL(hook.url);
  // Whoever knows the address can post to it.
  for (const secret of [hook.url, url.href]) hideSecret(secret);
  const ask = (via: Sending["via"]) => {
    const limits = { timeout: TIMEOUT_MS, signal: AbortSignal.timeout(3 * TIMEOUT_MS) };
    return withAnswer(
      home,
      { ...request, url, creds: hook.creds, via, ...limits },
      async ({ statusCode }) => statusCode,
    );
  };
  if (hook.proxy !== undefined) return ask(hook.proxy ? "proxy" : "direct");
  return ask("direct").catch((error) => {
    const isBehindProxy = proxyFor(home, { url }) && !isLoopback(hostOf(url));
    if (isBehindProxy && NO_WAY_THERE.test(error.code)) return ask("proxy");
    throw error;
  });
}

export async function postJson(home: Home, hook: Hook, value: unknown, more: Record<string, string> = {}) {
  const headers = { "content-type": "application/json", ...more };
  const status = await askHook(home, hook, { method: "POST", headers, body: JSON.stringify(value) });
  if (status >= 300) throw new Error(`The webhook answered ${status}.`);
}
