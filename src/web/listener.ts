// Where and how the page listens.
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { createSecureContext } from "node:tls";
import express from "express";
import type { Home } from "../operations/home.js";
import { isLoopback } from "../system/hosts.js";
import { messageOf, UsageError } from "../values/errors.js";

const SILENCE_MS = 300_000;

export type Listener = ReturnType<typeof listenerOf>;

export function listenerOf({ settings: { web } }: Home) {
  const { host, port } = web;
  if (!isLoopback(host) && !web.tls && !web.trustProxy) {
    throw new UsageError(
      `web.host is ${host}, so passwords would cross the network in plain HTTP. ` +
        "In gateway.yaml, set web.tls, or web.trustProxy behind a proxy that serves HTTPS, or leave web.host out.",
    );
  }
  // To Express, `true` means that a client may name its own address, and so slip the sign-in throttle.
  const trustProxy = web.trustProxy === true ? 1 : web.trustProxy;
  checked("web.trustProxy", () => typeof trustProxy === "string" && express().set("trust proxy", trustProxy));
  const tls = web.tls && checked("web.tls", () => readTls(web.tls!));
  return { host, port, trustProxy, tls, certificate: tls && new X509Certificate(tls.cert) };
}

function readTls(files: { cert: string; key: string }) {
  const tls = { cert: readFileSync(files.cert, "utf8"), key: readFileSync(files.key, "utf8") };
  createSecureContext(tls);
  return tls;
}

function checked<T>(setting: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UsageError(`${setting} in gateway.yaml cannot be used: ${messageOf(error)}.`);
  }
}

export function createServerFor({ tls }: Listener, app: RequestListener): Server {
  // An upload may take hours, so it is silence that ends a request, and not its length.
  // An idle connection outlasts a proxy's usual minute, so that the proxy never sends into a closing one.
  const options = { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 75_000 };
  const server: Server = tls ? createSecureServer({ ...options, ...tls }, app) : createServer(options, app);
  // The API asks for a file's body only once it has checked the token, the name and the size.
  return server.setTimeout(SILENCE_MS).on("checkContinue", (request, response) => {
    if (request.method !== "PUT") response.writeContinue();
    app(request, response);
  });
}

export function addressOf({ host, tls }: Listener, port: number): string {
  const name = host === "0.0.0.0" || host === "::" ? hostname() : isIP(host) === 6 ? `[${host}]` : host;
  return `${tls ? "https" : "http"}://${name}:${port}`;
}

/** Another site can point a name of its own at this machine, but not an address. */
export function isOwnHost({ host, certificate }: Listener, others: string[], asked = ""): boolean {
  const name = asked.toLowerCase().replace(/^\[(.*)\]$/, "$1");
  const names = ["localhost", host, hostname(), ...others].map((each) => each.toLowerCase().replace(/:\d+$/, ""));
  if (!/^[\w.:-]+$/.test(name)) return false;
  return isIP(name) > 0 || names.includes(name) || certificate?.checkHost(name) !== undefined;
}
