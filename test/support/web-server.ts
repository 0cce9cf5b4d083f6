// An HTTP or HTTPS server on loopback that keeps what it is asked. Call it inside a test.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export async function startWebServer(
  answer: (request: IncomingMessage, response: ServerResponse) => unknown,
  tls?: { key: string; cert: string },
) {
  const requests: { method: string; url: string; headers: IncomingHttpHeaders; body: string }[] = [];
  async function handle(request: IncomingMessage, response: ServerResponse) {
    requests.push({ method: request.method!, url: request.url!, headers: request.headers, body: await text(request) });
    answer(request, response);
  }
  const server = tls ? createSecureServer(tls, handle) : createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { url: tls ? `https://localhost:${port}` : `http://127.0.0.1:${port}`, port, requests };
}
