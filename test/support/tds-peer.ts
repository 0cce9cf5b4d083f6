// Speaks enough of SQL Server's protocol for the real client, and runs no SQL: the test scripts its answers.
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import { onTestFinished } from "vitest";
import { done, loginAccepted } from "./tds-tokens.js";

const [BATCH, CALL, REPLY, ATTENTION, BULK, LOGIN, PRELOGIN] = [1, 3, 4, 6, 7, 16, 18];
const PACKET_BODY = 4088;

export interface Script {
  /** The tokens that answer a statement. Nothing means plain success. */
  answer?(statement: string, socket: Socket): Buffer[] | undefined | void;
  /** The tokens that turn a login down. */
  refusal?: Buffer[];
  tls?: { key: string; cert: string };
}

function packets(type: number, body: Buffer): Buffer {
  const parts = [];
  for (let at = 0; at < body.length; at += PACKET_BODY) {
    const piece = body.subarray(at, at + PACKET_BODY);
    const size = piece.length + 8;
    parts.push(Buffer.of(type, at + PACKET_BODY >= body.length ? 1 : 0, size >> 8, size & 0xff, 0, 0, 0, 0), piece);
  }
  return Buffer.concat(parts);
}

function messageReader(take: (type: number, body: Buffer) => void): (chunk: Buffer) => void {
  let unread = Buffer.alloc(0);
  const parts: Buffer[] = [];
  return (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= 8 && unread.length >= unread.readUInt16BE(2)) {
      const packet = unread.subarray(0, unread.readUInt16BE(2));
      unread = unread.subarray(packet.length);
      parts.push(packet.subarray(8));
      if (packet[1] & 1) take(packet[0], Buffer.concat(parts.splice(0)));
    }
  };
}

/** A call is to `sp_executesql`, whose first parameter is the statement: short, or in chunks. */
function statementOf(type: number, message: Buffer): string {
  const body = message.subarray(message.readUInt32LE(0));
  if (type === BATCH) return body.toString("utf16le");
  const value = body.subarray(7 + 2 * body[6] + 9);
  const chunked = body.readUInt16LE(7 + 2 * body[6] + 2) === 0xffff;
  return chunked
    ? value.toString("utf16le", 12, 12 + value.readUInt32LE(8))
    : value.toString("utf16le", 2, 2 + value.readUInt16LE(0));
}

/** Call it inside a test. It listens on loopback until the test ends. */
export async function startTdsPeer(script: Script = {}) {
  const peer = { url: "", logins: 0, cancels: 0, statements: [] as string[], bulkLoads: [] as Buffer[] };
  const sockets = new Set<Socket>();

  function serve(socket: Socket): void {
    sockets.add(socket.on("error", () => {}));
    let out: Duplex = socket;
    let tunnel: Duplex | undefined;
    let secured = false;
    const reply = (...tokens: Buffer[]) => out.write(packets(REPLY, Buffer.concat(tokens)));

    // The handshake travels inside PRELOGIN packets, and everything after it bare.
    function offerTls(): void {
      tunnel = new Duplex({
        read() {},
        write: (chunk, _, next) => socket.write(secured ? chunk : packets(PRELOGIN, chunk), next),
      });
      out = new TLSSocket(
        tunnel.on("error", () => {}),
        { isServer: true, ...script.tls },
      );
      out.on("error", () => socket.destroy()).on("data", messageReader(answer));
    }

    function answer(type: number, body: Buffer): unknown {
      if (type === PRELOGIN && tunnel) return tunnel.push(body);
      if (type === PRELOGIN)
        return (reply(Buffer.of(1, 0, 6, 0, 1, 0xff, script.tls ? 1 : 2)), script.tls && offerTls());
      if (type === LOGIN) return (peer.logins++, reply(...(script.refusal ?? [loginAccepted]), done()));
      if (type === ATTENTION) return (peer.cancels++, reply(done(undefined, 0x20)));
      if (type === BULK) return (peer.bulkLoads.push(body), reply(done()));
      if (type !== CALL && type !== BATCH) return socket.destroy();
      const statement = statementOf(type, body);
      peer.statements.push(statement);
      return reply(...(script.answer?.(statement, socket) ?? []), done());
    }

    const readPlain = messageReader(answer);
    socket.on("data", (chunk: Buffer) => {
      secured ||= tunnel !== undefined && chunk[0] !== PRELOGIN;
      if (secured) tunnel!.push(chunk);
      else readPlain(chunk);
    });
  }

  const server = createServer(serve).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  peer.url = `mssql://loader:s3cret-word@localhost:${(server.address() as AddressInfo).port}/warehouse`;
  return peer;
}
