import { createTransport, type Transporter } from "nodemailer";
import { safeMessage } from "../creds/redact.js";
import { loginIn, withCredential, type Credential } from "../creds/store.js";
import type { Home } from "../home/home.js";
import { authorities } from "../http/authorities.js";
import { hostOf, isLoopback } from "../system/hosts.js";
import { LoginRefused } from "../values/errors.js";
import type { Message } from "./message.js";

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
    opportunisticTLS: !guarded,
    tls: { rejectUnauthorized: secure || guarded, ca: authorities(home) },
    auth: login ? { user: login.user, pass: login.secret } : undefined,
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: 3 * TIMEOUT_MS,
  });
}

function withTransport<T>(home: Home, use: (transport: Transporter) => Promise<T>, again = false): Promise<T> {
  const { url: address, creds } = home.settings.alerts.email!;
  const url = new URL(address);
  async function signedIn(login: Credential | null): Promise<T> {
    const transport = transportFor(home, url, login);
    try {
      return await use(transport);
    } catch (error) {
      const { code, responseCode = 0 } = error as { code?: string; responseCode?: number };
      // A 4xx answer says that the password could not be checked, not that it is wrong.
      const Failure = code === "EAUTH" && responseCode >= 500 ? LoginRefused : Error;
      throw new Failure(`The mail server ${url.host}: ${safeMessage(error)}.`);
    } finally {
      transport.close();
    }
  }
  return creds === undefined ? signedIn(loginIn(url)) : withCredential(home, creds, signedIn, { again });
}

function sendMail(home: Home, transport: Transporter, to: string[], { subject, text }: Message) {
  const { from } = home.settings.alerts.email!;
  return transport.sendMail({ from, to, subject, text, headers: { "Auto-Submitted": "auto-generated" } });
}

/** Returns the addresses that the server turned down. That is no error to it while it takes the message for another. */
export async function sendEmail(home: Home, message: Message): Promise<string[]> {
  const { to } = home.settings.alerts.email!;
  const { rejected = [] } = await withTransport(home, (transport) => sendMail(home, transport, to, message));
  return rejected;
}

/** Sends a message to one address. False if the server turns that address down for good. */
export function isTakenFor(home: Home, address: string, message: Message): Promise<boolean> {
  return withTransport(home, (transport) =>
    sendMail(home, transport, [address], message).then(
      () => true,
      (error) => (error.command === "RCPT TO" && error.responseCode >= 500 ? false : Promise.reject(error)),
    ),
  );
}

/** Connects and signs in, and sends nothing. */
export async function checkMailServer(home: Home, { again = false } = {}): Promise<void> {
  await withTransport(home, (transport) => transport.verify(), again);
}
