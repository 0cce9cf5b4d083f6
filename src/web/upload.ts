// Streams a form's files to disk, within the file limit.
import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import busboy from "busboy";
import type { Request, RequestHandler, Response } from "express";
import { MOST_TYPED_CELLS } from "../operations/page/typed-cells.js";
import { scratchPath, type Upload } from "../operations/page/uploads.js";
import { number } from "../values/words.js";
import { bytes } from "./helpers.js";
import { Refused } from "./page.js";

export const MOST_FILES = 1000;
const MOST_FIELD_BYTES = 10_000;

export const cutShort = () =>
  new Refused(400, "The upload did not arrive whole, so nothing was loaded. Send it again.");

export const tooLarge = (name: string, most: number) =>
  new Refused(
    413,
    `${name} is larger than ${bytes(most)}, which is limits.fileBytes in gateway.yaml. Nothing was loaded.`,
  );

/** The files are the caller's to remove from then on. Otherwise they go when the request ends. */
export function takeUploads(response: Response): Upload[] {
  return response.locals.uploads.splice(0);
}

export const receiveUploads: RequestHandler = async (request, response, next) => {
  if (!request.is("multipart/form-data")) throw new Refused(400, "Choose a file to upload.");
  const uploads: Upload[] = (response.locals.uploads = []);
  const writes: Promise<unknown>[] = [];
  response.once("close", async () => {
    await Promise.allSettled(writes);
    await Promise.allSettled(uploads.map(({ path }) => rm(path, { force: true })));
  });
  await receive(request, uploads, writes);
  // These tell a second submit from a corrected file of the same name.
  response.locals.uploadDigests = await Promise.all(writes);
  next();
};

function receive(request: Request, uploads: Upload[], writes: Promise<unknown>[]): Promise<void> {
  const { home } = request.viewer;
  const most = home.settings.limits.fileBytes;
  const unreadable = cutShort();
  request.body = {};
  return new Promise((resolve, reject) => {
    const limits = {
      fileSize: most + 1,
      files: MOST_FILES,
      fields: 10 + MOST_TYPED_CELLS,
      fieldSize: MOST_FIELD_BYTES,
    };
    let form: busboy.Busboy;
    try {
      form = busboy({ headers: request.headers, defParamCharset: "utf8", limits });
    } catch {
      return reject(unreadable);
    }

    function fail(error: unknown): void {
      reject(error);
      // Not from inside the parser's own event.
      setImmediate(() => {
        request.unpipe(form).resume();
        form.destroy();
      });
    }

    form.on("field", (name, value, { valueTruncated }) => {
      if (valueTruncated)
        fail(new Refused(413, `A typed value may have ${bytes(MOST_FIELD_BYTES)} at most. Nothing was done.`));
      request.body[name] = value;
    });
    form.on("file", (_field, file, { filename }) => {
      file.on("error", () => fail(unreadable));
      if (!filename) return void file.resume();
      file.on("limit", () => fail(tooLarge(filename, most)));
      try {
        const path = scratchPath(home);
        uploads.push({ name: filename, path });
        const hash = createHash("sha256").update(`${filename}\n`);
        const written = pipeline(file, createWriteStream(path, { mode: 0o600 })).then(() => hash.digest("hex"));
        file.on("data", (chunk) => hash.update(chunk));
        written.catch(fail);
        writes.push(written);
      } catch (error) {
        fail(error);
      }
    });
    form.on("filesLimit", () =>
      fail(new Refused(413, `Upload at most ${number(MOST_FILES)} files at once. Nothing was loaded.`)),
    );
    form.on("error", () => fail(unreadable)).on("finish", resolve);
    request.on("error", () => fail(unreadable)).pipe(form);
  });
}
