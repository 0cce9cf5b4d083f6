// One HTTP request, directly or through the proxy. It follows no redirect, so a credential goes only where it is sent.
import { Agent, Pool, ProxyAgent, request, type Dispatcher } from "undici";
import { loginIn, withCredential, type Credential } from "../creds/store.js";
import type { Home } from "../home/home.js";
import { LoginRefused, messageOf } from "../values/errors.js";
import { authorities } from "./authorities.js";
import { bypassesProxy } from "./no-proxy.js";

export interface Sending {
  url: URL;
  method: "GET" | "HEAD" | "POST" | "PUT" | "DELETE";
  headers?: Record<string, string>;
  body?: string | Buffer;
  /** The credential that the server itself asks for. */
  creds?: string;
  /** Overrules `noProxy`. */
  via?: "proxy" | "direct";
  /** The longest silence, in milliseconds. */
  timeout: number;
  /** Ends the whole exchange, its body included. */
  signal: AbortSignal;
  /** The name of a refused credential to try once more. */
  again?: string;
}

export type Answer = Dispatcher.ResponseData;

/** The proxy itself answered, and would not open a tunnel. */
export class TunnelDenied extends Error {
  readonly status: number;

  constructor(status: number) {
    super(`The proxy answered ${status} when asked for a tunnel. Does it allow this host and port?`);
    this.status = status;
  }
}

export function proxyFor(home: Home, { url, via }: Pick<Sending, "url" | "via">): URL | null {
  const { proxy } = home.settings;
  if (!proxy?.url || via === "direct") return null;
  return via === "proxy" || !bypassesProxy(proxy.noProxy, url) ? new URL(proxy.url) : null;
}

export async function withAnswer<T>(home: Home, sending: Sending, read: (answer: Answer) => Promise<T>): Promise<T> {
  const proxy = proxyFor(home, sending);
  const proxyCreds = proxy ? home.settings.proxy?.creds : undefined;
  const signedIn = <R>(name: string | undefined, use: (login: Credential | null) => Promise<R>) =>
    name === undefined ? use(null) : withCredential(home, name, use, { again: isSame(name, sending.again) });
  let dispatcher: Dispatcher | undefined;

  try {
    const answer = await signedIn(proxyCreds, async (proxyLogin) => {
      const through = (dispatcher = dispatcherFor(home, proxy, proxyLogin, sending.timeout));
      const ask = async (login: Credential | null) => {
        const answer = await exchange(through, sending, login ?? loginIn(sending.url), proxy !== null);
        if (answer === PROXY_REFUSED || answer.statusCode !== 401 || login === null) return answer;
        throw new LoginRefused(`${sending.url.host} answered 401.`);
      };
      // The proxy's refusal is thrown out here, so that it is never blamed on the server's credential.
      const answer = await (isSame(proxyCreds, sending.creds) ? ask(proxyLogin) : signedIn(sending.creds, ask));
      if (answer !== PROXY_REFUSED) return answer;
      throw proxyRefusal(proxy!, proxyLogin);
    });
    return await read(answer);
  } finally {
    await dispatcher?.destroy();
  }
}

/** Null for a body of more than `mostBytes`. */
export async function bodyOf({ body }: Answer, mostBytes: number): Promise<Buffer | null> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > mostBytes) return null;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** `stored` is the credential that it was sent, if any. */
export function proxyRefusal(proxy: URL, stored: Credential | null): LoginRefused {
  const advice = stored ? "" : ' Store one with "gateway creds set", and add creds: proxy to the proxy setting.';
  return new LoginRefused(`The proxy ${proxy.host} asks for a valid user and password.${advice}`);
}

const PROXY_REFUSED = Symbol("the proxy refused the login");

async function exchange(dispatcher: Dispatcher, sending: Sending, login: Credential | null, proxied: boolean) {
  const { url, method, body, signal, timeout } = sending;
  const headers = {
    "user-agent": "gateway",
    // A proxy's stored copy may be yesterday's file, or the bad one that has since been corrected.
    "cache-control": "no-cache",
    ...sending.headers,
    ...(login && { authorization: authorization(login) }),
  };
  const limits = { signal, headersTimeout: timeout, bodyTimeout: timeout };
  try {
    const answer = await request(url.origin + url.pathname + url.search, {
      dispatcher: dispatcher.compose(keepingOpen),
      method,
      headers,
      body,
      ...limits,
    });
    // An unread body reports the end of its connection as an error.
    answer.body.on("error", () => {});
    // Tinyproxy answers a wrong password with 401.
    const fromProxy = "proxy-authenticate" in answer.headers || /^tinyproxy/i.test(String(answer.headers.server));
    return proxied && url.protocol === "http:" && answer.statusCode === 401 && fromProxy ? PROXY_REFUSED : answer;
  } catch (error) {
    // undici throws the proxy's status, and gives it nowhere but in the message.
    const status = Number(/^Proxy .*?\((\d{3})\)/.exec(messageOf(error))?.[1]);
    if (status === 407 || status === 401) return PROXY_REFUSED;
    throw status ? new TunnelDenied(status) : error;
  }
}

/** undici asks for the connection to be closed after a HEAD or a CONNECT. That cuts a relay's NTLM handshake short. */
export const keepingOpen: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch({ ...options, reset: false }, handler);

function dispatcherFor(home: Home, proxy: URL | null, login: Credential | null, timeout: number): Dispatcher {
  const tls = { ca: authorities(home), timeout };
  if (!proxy) return new Agent({ connect: tls });
  const proxyLogin = login ?? loginIn(proxy);
  return new ProxyAgent({
    uri: proxy.origin,
    token: proxyLogin ? basic(proxyLogin) : undefined,
    // A stock Squid tunnels only to port 443.
    proxyTunnel: false,
    requestTls: tls,
    proxyTls: tls,
    clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: timeout }).compose(keepingOpen),
  });
}

export function basic({ user, secret }: Credential): string {
  return `Basic ${Buffer.from(`${user}:${secret}`).toString("base64")}`;
}

/** A credential without a user is a token. */
function authorization(login: Credential): string {
  return login.user ? basic(login) : `Bearer ${login.secret}`;
}

function isSame(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && a.toLowerCase() === b?.toLowerCase();
}
