// How openid-client reaches the provider: through the gateway's proxy, trusting its certificate authorities.
import type { CustomFetch } from "openid-client";
import { safeMessage } from "../../creds/redact.js";
import type { Home } from "../../home/home.js";
import { bodyOf, withAnswer, type Answer } from "../../http/send.js";
import { isPrivate } from "../../system/hosts.js";

const TIMEOUT_MS = 15_000;
const MOST_BYTES = 2 ** 20;

export function fetchFor(home: Home): CustomFetch {
  return async (address, { method, headers, body }) => {
    const url = new URL(address);
    if (!isPrivate(url)) throw new Error(`The provider names ${url.origin}, which is plain HTTP to another machine.`);
    const sending = {
      ...{ url, method: method as "GET" | "POST", headers, body: body?.toString() },
      ...{ timeout: TIMEOUT_MS, signal: AbortSignal.timeout(2 * TIMEOUT_MS) },
    };
    // A new error, so that a login which the proxy refuses is not blamed on the client's secret.
    return withAnswer(home, sending, responseOf).catch((error: unknown) => {
      throw new Error(`${url.host} could not be asked: ${safeMessage(error)}`);
    });
  };
}

async function responseOf(answer: Answer): Promise<Response> {
  const { statusCode: status, headers } = answer;
  const body = await bodyOf(answer, MOST_BYTES);
  if (!body) throw new Error("Its answer is larger than 1 MiB.");
  const pairs = Object.entries(headers).flatMap(([name, values = []]) => [values].flat().map((value) => [name, value]));
  return new Response(body.length > 0 ? body : null, { status, headers: pairs as [string, string][] });
}
