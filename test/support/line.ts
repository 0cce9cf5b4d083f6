// Stands between the gateway and a server on loopback, and fails at a chosen piece of what passes either way.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Call it inside a test. Pieces are counted from 1, over all its connections. */
export async function startLine(serverPort: number) {
  const sockets = new Set<Socket>();
  const line = {
    port: 0,
    pieces: 0,
    /** How many connections it has had. */
    calls: 0,
    /** Asked about each piece. `cut` lets it through whole or by half, and then hangs up. `mute` lets nothing more through. */
    fail: (() => false) as (piece: Buffer, number: number) => "cut" | "cut in half" | "mute" | false,
  };
  const server = createServer({ noDelay: true }, (client) => {
    const far = connect({ host: "127.0.0.1", port: serverPort, noDelay: true });
    const hangUp = () => [client, far].forEach((socket) => socket.destroy());
    let hasFailed = false;
    line.calls++;
    const pass = (from: Socket, to: Socket) => {
      sockets.add(from);
      from.on("error", hangUp).on("end", () => to.end());
      from.on("data", (piece) => {
        if (hasFailed) return;
        const failure = line.fail(piece, ++line.pieces);
        hasFailed = failure !== false;
        if (failure === false) to.write(piece);
        else if (failure !== "mute") to.write(failure === "cut" ? piece : piece.subarray(0, piece.length >> 1), hangUp);
      });
    };
    pass(client, far);
    pass(far, client);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  line.port = (server.address() as AddressInfo).port;
  return line;
}
