// The real driver, through the built command, against a TLS listener that turns every login away by its service's name.
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { makeCertificate } from "../support/certificate.js";
import { makeHome } from "../support/home.js";

const [REFUSE, RESEND] = [4, 11];
const HANDSHAKE_AGAIN = 8;
/** What the driver says of the listener's answer, which it can only have read through TLS. */
const REACHED = 'Service "BANK" is not registered';

function packet(type: number, flags = 0, body = Buffer.alloc(0)): Buffer {
  return Buffer.concat([Buffer.of(0, 8 + body.length, 0, 0, type, flags, 0, 0), body]);
}

/** With `twice` it asks for a second handshake, as a listener does when it hands the socket to a server process. */
async function startListener(options: object, twice = false) {
  const reason = "(DESCRIPTION=(ERR=12514))";
  const refusal = packet(REFUSE, 0, Buffer.concat([Buffer.of(0, 0, 0, reason.length), Buffer.from(reason)]));
  function secure(socket: Socket, again: boolean): void {
    const stream = new TLSSocket(socket, { isServer: true, ...options }).on("error", () => socket.destroy());
    stream.once("data", () => {
      if (again) stream.write(packet(RESEND, HANDSHAKE_AGAIN), () => secure(socket, false));
      else stream.end(refusal);
    });
  }
  const server = createServer((socket) => secure(socket, twice)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `oracle://etl:hidden-one@127.0.0.1:${(server.address() as AddressInfo).port}/BANK`;
}

/** What doctor says of each URL. It tries them all at once. */
async function findings(...urls: string[]): Promise<string[]> {
  const connections = Object.fromEntries(urls.map((url, i) => [`c${i}`, { url }]));
  const { json } = await makeHome({ "gateway.yaml": JSON.stringify({ connections }) }).call("doctor");
  return json.filter(({ check }) => check.startsWith("connection")).map(({ message }) => message);
}

const ca = (file: string) => `ca=${encodeURIComponent(file)}`;
const containing = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

test.each([false, true])("each URL gets the trust that it asks for (second handshake: %s)", async (twice) => {
  const { key, cert, file } = makeCertificate("IP:127.0.0.1");
  const url = await startListener({ key, cert }, twice);
  const queries = [ca(file), "tls=unverified", "tls=verify", "sslmode=require", ca(makeCertificate().file)];
  expect(await findings(...queries.map((query) => `${url}?${query}`))).toEqual(
    containing(REACHED, REACHED, "self-signed certificate", "self-signed certificate", "certificate"),
  );
});

test("a trusted certificate must name the host", async () => {
  const { key, cert, file } = makeCertificate("DNS:other.example.com");
  const url = await startListener({ key, cert });
  expect(await findings(`${url}?${ca(file)}`, `${url}?${ca(file)}&tls=unverified`)).toEqual(
    containing("NJS-508", REACHED),
  );
});

test("a wallet's key is shown to a listener that asks for one", async () => {
  const { key, cert, file } = makeCertificate("IP:127.0.0.1");
  const url = await startListener({ key, cert, ca: cert, requestCert: true, rejectUnauthorized: true });
  const wallet = makeHome({}).write("ewallet.pem", key + cert);
  const [withKey, without] = await findings(`${url}?${ca(wallet)}`, `${url}?${ca(file)}`);
  expect([withKey.includes(REACHED), without.includes(REACHED)]).toEqual([true, false]);
});
