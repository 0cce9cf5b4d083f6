// Streams a request's body to disk, within the file limit.
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Request, Response } from "express";
import { Refused } from "../page.js";
import { cutShort, tooLarge } from "../upload.js";

/** The file at `path` is the caller's to remove, whether or not this throws. */
export async function receiveBody(request: Request, response: Response, name: string, path: string, most: number) {
  if (request.is("multipart/*"))
    throw new Refused(415, "Send the file itself as the body, and not in a form: curl -T FILE. Nothing was loaded.");
  if (request.get("Content-Range") !== undefined)
    throw new Refused(400, "An upload cannot be resumed. Send the whole file. Nothing was loaded.");
  if (Number(request.get("Content-Length")) > most) throw tooLarge(name, most);
  // A client that has asked first sends nothing until now, so a refusal costs it no upload.
  if (/100-continue/i.test(request.get("Expect") ?? "")) response.writeContinue();

  async function* withinLimit() {
    let size = 0;
    // The connection must outlive a refusal, which is sent over it.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > most) throw tooLarge(name, most);
      yield chunk;
    }
  }
  await pipeline(withinLimit, createWriteStream(path, { mode: 0o600 })).catch((error: unknown) => {
    request.resume();
    throw request.destroyed && !request.complete ? cutShort() : error;
  });
}
