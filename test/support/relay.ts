// Stands between the gateway and a database server, and breaks the line when told to.
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { withUrl } from "./targets.js";

/** `before`: the server never hears the message. `after`: it acts on it, and its answer is lost. */
export type Cut = "before" | "after" | undefined;

/** Call it inside a test. `cut` is asked about each message to the server, and is given all that its line has said. */
export async function startRelay(url: string) {
  const { hostname, port, protocol } = new URL(url);
  const relay: { url: string; cut?: (message: string, earlier: string) => Cut } = { url };
  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({
      host: hostname,
      port: Number(port) || (protocol === "mssql:" ? 1433 : 5432),
      noDelay: true,
    });
    const hangUp = () => [client, database].forEach((socket) => socket.destroy());
    let earlier = "";
    let cut: Cut;
    for (const socket of [client, database]) socket.on("error", hangUp).on("close", hangUp);
    database.on("data", (chunk) => (cut ? hangUp() : client.write(chunk)));
    client.on("data", (chunk) => {
      // Without its zero bytes, SQL Server's UTF-16 reads as plain text.
      const message = chunk.toString("latin1").replaceAll("\0", "");
      cut ??= relay.cut?.(message, earlier);
      earlier += message;
      if (cut === "before") hangUp();
      else database.write(chunk);
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  relay.url = withUrl(url, { host: `127.0.0.1:${(server.address() as AddressInfo).port}` });
  return relay;
}
