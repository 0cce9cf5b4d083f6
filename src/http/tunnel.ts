// A plain connection to a host and port, directly or through the proxy, for a protocol other than HTTP.
import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { Client } from "undici";
import { loginIn, withCredential, type Credential } from "../creds/store.js";
import type { Home } from "../home/home.js";
import { hostOf } from "../system/hosts.js";
import { authorities } from "./authorities.js";
import { basic, keepingOpen, proxyFor, proxyRefusal, TunnelDenied } from "./send.js";

/** `url` states its port. `signal` bounds the connecting only. */
export async function connectTo(home: Home, url: URL, signal: AbortSignal): Promise<Duplex> {
  const proxy = proxyFor(home, { url });
  if (!proxy) return directly(url, signal);
  const { creds } = home.settings.proxy!;
  const through = (login: Credential | null) => tunnel(home, proxy, login, url, signal);
  return creds === undefined ? through(null) : withCredential(home, creds, through);
}

async function directly(url: URL, signal: AbortSignal): Promise<Duplex> {
  const socket = connect({ host: hostOf(url), port: Number(url.port), noDelay: true });
  try {
    await once(socket, "connect", { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

async function tunnel(home: Home, proxy: URL, stored: Credential | null, url: URL, signal: AbortSignal) {
  const login = stored ?? loginIn(proxy);
  const client = new Client(proxy.origin, { connect: { ca: authorities(home) } });
  const headers = { host: url.host, ...(login && { "proxy-authorization": basic(login) }) };
  try {
    const { statusCode, socket } = await client
      .compose(keepingOpen)
      .connect({ origin: proxy.origin, path: url.host, headers, signal });
    if (statusCode === 200) return socket;
    socket.on("error", () => {}).destroy();
    throw statusCode === 407 || statusCode === 401 ? proxyRefusal(proxy, stored) : new TunnelDenied(statusCode);
  } finally {
    await client.destroy();
  }
}
