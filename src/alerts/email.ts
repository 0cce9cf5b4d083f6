import { unescape } from "node:querystring";
import { createTransport, type Transporter } from "nodemailer";
import { hideSecret, safeMessage } from "../creds/redact.js";
import { withCredential, type Credential } from "../creds/store.js";
import { LoginRefused } from "../db/login.js";
import { hostOf, isLoopback } from "../db/server-address.js";
import type { Home } from "../home/home.js";
import { authorities } from "../http/authorities.js";
import type { Message } from "./send.js";

const TIMEOUT_MS = 10_000;

/**
 * A password crosses the network only under TLS with a checked certificate. Without one, mail goes as it does between
 * servers: encrypted where the relay offers that, whatever its certificate.
 */
function transportFor(home: Home, url: URL, login: Credential | null): Transporter {
  const host = hostOf(url);
  const secure = url.protocol === "smtps:";
  const guarded = login !== null && !isLoopback(host);
  return createTransport({
    host,
    port: Number(url.port) || (secure ? 465 : 25),
    secure,
    requireTLS: guarded,
    tls: { rejectUnauthorized: secure || guarded, ca: authorities(home) },
    auth: login ? { user: login.user, pass: login.secret } : undefined,
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: 3 * TIMEOUT_MS,
  });
}

async function withTransport(
  home: Home,
  use: (transport: Transporter) => Promise<unknown>,
  again = false,
): Promise<void> {
  const { url: address, creds } = home.settings.alerts.email!;
  const url = new URL(address);
  async function signedIn(login: Credential | null): Promise<void> {
    const transport = transportFor(home, url, login);
    try {
      await use(transport);
    } catch (error) {
      const { code, responseCode = 0 } = error as { code?: string; responseCode?: number };
      // A 4xx answer says that the password could not be checked, not that it is wrong.
      const Failure = code === "EAUTH" && responseCode >= 500 ? LoginRefused : Error;
      throw new Failure(`The mail server ${url.host}: ${safeMessage(error)}.`);
    } finally {
      transport.close();
    }
  }
  if (creds !== undefined) return withCredential(home, creds, signedIn, { again });
  const login = url.username ? { user: unescape(url.username), secret: unescape(url.password) } : null;
  if (login) hideSecret(login.secret, login.user);
  return signedIn(login);
}

export function sendEmail(home: Home, { subject, text }: Message): Promise<void> {
  const { from, to } = home.settings.alerts.email!;
  return withTransport(home, (transport) =>
    transport.sendMail({ from, to, subject, text, headers: { "Auto-Submitted": "auto-generated" } }),
  );
}

/** Connects and signs in, and sends nothing. */
export function checkMailServer(home: Home, { again = false } = {}): Promise<void> {
  return withTransport(home, (transport) => transport.verify(), again);
}
