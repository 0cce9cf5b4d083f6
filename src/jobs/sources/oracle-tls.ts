// Gives Oracle's driver the trust that a URL asks for.
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { connect, createSecureContext, type SecureContext } from "node:tls";

export interface Trust {
  verify: boolean;
  /** In PEM. */
  authority: string | undefined;
}

interface Transport {
  stream: Socket;
  connStream: Socket;
  tlsConnect(this: Transport, context: SecureContext, socket: Socket): Promise<void>;
}

const trustOfLogin = new AsyncLocalStorage<Trust>();

// The driver takes an authority only in a wallet that also holds a private key, and has no setting to accept any
// certificate, so its handshake is wrapped. Should a later version bypass the wrapper, it verifies against Node's own
// authorities, and refuses the rest.
const transport: Transport = createRequire(import.meta.url)("oracledb/lib/thin/sqlnet/ntTcp.js").prototype;
const { tlsConnect } = transport;
transport.tlsConnect = async function (context, socket) {
  const trust = trustOfLogin.getStore();
  const secureContext = trust?.authority ? createSecureContext({ ca: trust.authority }) : context;
  if (trust?.verify !== false) return tlsConnect.call(this, secureContext, socket);
  // A listener may ask for a second handshake on the same socket.
  this.stream.removeAllListeners();
  this.connStream = socket;
  this.stream = connect({ socket, secureContext, rejectUnauthorized: false }).on("error", () => {});
  await once(this.stream, "secureConnect");
};

/** Logins that run at the same time each keep their own. */
export function withTrust<T>(trust: Trust, login: () => Promise<T>): Promise<T> {
  return trustOfLogin.run(trust, login);
}
