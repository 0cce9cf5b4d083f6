// An S3 bucket, whose keys are read as paths.
import { createWriteStream, statSync } from "node:fs";
import { posix } from "node:path";
import { unescape } from "node:querystring";
import { pipeline } from "node:stream/promises";
import type { Home } from "../../home/home.js";
import type { StoreConnection } from "../../spec/store-settings.js";
import type { Listing, Opening, Store, StoredFile } from "../store.js";
import { bucketOf, Declined } from "./requests.js";
import { copyObject, uploadObject } from "./write.js";
import { childrenOf, textOf, type Element } from "./xml.js";

/** Services differ in whether a listing quotes it. */
const quoted = (etag: string) => `"${etag.replaceAll('"', "")}"`;
const etagOf = ({ version }: StoredFile) => version.slice(version.indexOf('"'));

const hasStatus = (error: unknown, ...statuses: number[]) =>
  error instanceof Declined && statuses.includes(error.status);
const unlessChanged = (error: unknown) => (hasStatus(error, 404, 412) ? false : Promise.reject(error));

export function openBucket(home: Home, connection: StoreConnection, { again = false, signal }: Opening): Store {
  const closing = new AbortController();
  const ended = AbortSignal.any([closing.signal, signal ?? closing.signal]);
  const bucket = bucketOf(home, connection, { again, signal: ended });
  const base = unescape(new URL(connection.url).pathname);
  const keyOf = (path: string) => posix.join("/", base, path).replace(/^\/|\/$/g, "");

  async function* pagesOf(prefix: string): AsyncIterable<Element> {
    const query: Record<string, string> = { "list-type": "2", "encoding-type": "url", delimiter: "/", prefix };
    for (;;) {
      const page = await bucket.ask({ method: "GET", key: "", query }, "ListBucketResult");
      yield page;
      if (textOf(page, "IsTruncated") !== "true") return;
      const token = textOf(page, "NextContinuationToken");
      if (!token || token === query["continuation-token"]) throw new Error("The service did not list all its objects.");
      query["continuation-token"] = token;
    }
  }

  /** Not every service heeds a condition on a delete or a copy, so it is asked first too. */
  const isUnchanged = (file: StoredFile) =>
    bucket
      .send({ method: "HEAD", key: keyOf(file.path) }, async ({ headers }) => quoted(String(headers.etag)))
      .then((etag) => etag === etagOf(file), unlessChanged);

  async function remove(file: StoredFile): Promise<boolean> {
    if (!(await isUnchanged(file))) return false;
    const send = (headers = {}) => bucket.send({ method: "DELETE", key: keyOf(file.path), headers }, async () => true);
    return send({ "if-match": etagOf(file) }).catch((error) => (hasStatus(error, 501) ? send() : unlessChanged(error)));
  }

  return {
    parallel: 8,
    timeGrain: 0,

    async check() {
      const query = { "list-type": "2", "max-keys": "1", prefix: keyOf(".") };
      await bucket.ask({ method: "GET", key: "", query }, "ListBucketResult").catch((error) => {
        // A key that may only write is known to the service all the same.
        if (!hasStatus(error, 403) || connection.creds === undefined) throw error;
      });
    },

    async list(folder) {
      const prefix = keyOf(folder) && `${keyOf(folder)}/`;
      const listing: Listing = { files: new Map(), folders: [] };
      for await (const page of pagesOf(prefix)) {
        const isEncoded = textOf(page, "EncodingType") === "url";
        const nameOf = (key: string) => (isEncoded ? unescape(key.replaceAll("+", " ")) : key).slice(prefix.length);
        for (const each of childrenOf(page, "CommonPrefixes"))
          listing.folders.push(nameOf(textOf(each, "Prefix")).slice(0, -1));
        for (const object of childrenOf(page, "Contents")) {
          const name = nameOf(textOf(object, "Key"));
          const [size, modifiedAt] = [Number(textOf(object, "Size")), Date.parse(textOf(object, "LastModified"))];
          const version = `${size}:${modifiedAt}:${quoted(textOf(object, "ETag"))}`;
          // Consoles make an empty object to stand for the folder itself.
          if (name !== "") listing.files.set(name, { path: posix.join(folder, name), size, modifiedAt, version });
        }
      }
      return listing;
    },

    fetch: (file, to) =>
      bucket
        .send({ method: "GET", key: keyOf(file.path), headers: { "if-match": etagOf(file) } }, async (answer) => {
          if (quoted(String(answer.headers.etag ?? etagOf(file))) !== etagOf(file)) return false;
          await pipeline(answer.body, createWriteStream(to));
          if (statSync(to).size !== file.size) throw new Error("The connection closed before the end of the file.");
          return true;
        })
        .catch(unlessChanged),

    put: (from, path) => uploadObject(bucket, from, keyOf(path)),

    // S3 has no rename. If this is cut short between its two halves, it can simply be done again.
    async move(file, to) {
      if (!(await isUnchanged(file))) return false;
      const from = { key: keyOf(file.path), etag: etagOf(file), size: file.size };
      return copyObject(bucket, from, keyOf(to)).then(() => remove(file), unlessChanged);
    },

    remove,
    async removeEmptyFolder() {},
    close: () => closing.abort(),
  };
}
