// A real SMTP server on loopback that keeps what it is sent. Call it inside a test.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";

/** Undoes quoted-printable and base64, so that a test reads what a person would. */
function readable(raw: string): string {
  const [, head, body] = /^(.*?)\r\n\r\n(.*)$/s.exec(raw)!;
  if (/Encoding: base64/i.test(head!)) return `${head}\n\n${Buffer.from(body!, "base64")}`;
  const bytes = body!
    .replace(/=\r\n/g, "")
    .replace(/=([0-9A-F]{2})/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return `${head}\n\n${/quoted-printable/i.test(head!) ? Buffer.from(bytes, "latin1") : body}`;
}

/** With a `password`, it wants a login. While `isDown`, it turns every connection away. It knows no `gone@`. */
export async function startMailServer(password?: string) {
  const state = { messages: [] as string[], failedLogins: 0, isDown: false, password };
  const server = new SMTPServer({
    authOptional: password === undefined,
    disableReverseLookup: true,
    closeTimeout: 100,
    logger: false,
    onConnect: (_: unknown, done: any) =>
      done(state.isDown ? Object.assign(new Error("Closed"), { responseCode: 421 }) : null),
    onAuth(login: any, _: unknown, done: any) {
      if (login.password === state.password) return done(null, { user: login.username });
      state.failedLogins++;
      done(new Error(`${login.password} is not the password`));
    },
    onRcptTo: ({ address }: any, _: unknown, done: any) =>
      done(address.startsWith("gone@") ? new Error("Unknown") : null),
    onData: (stream: any, _: unknown, done: any) =>
      text(stream).then((raw) => (state.messages.push(readable(raw)), done())),
  });
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise<void>((resolve) => server.close(resolve)));
  const { port } = server.server.address() as AddressInfo;
  const creds = password === undefined ? "" : ", creds: mail";
  const yaml = `  email: { url: "smtp://127.0.0.1:${port}", from: gateway@example.com, to: [ops@example.com]${creds} }\n`;
  return Object.assign(state, { yaml });
}
