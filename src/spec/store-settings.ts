// Connections to places that hold files, and paths on them.
import { posix } from "node:path";
import * as z from "zod";
import type { YamlFile } from "./yaml/file.js";
import { didYouMean, type YamlPath } from "./yaml/messages.js";
import { duration, filledText, textThat, urlOf } from "./yaml/setting-types.js";

const fingerprint = textThat(
  (text) => /^SHA256:[A-Za-z0-9+/]{43}=?$/.test(text),
  'a fingerprint as "ssh-keygen -l" prints it: SHA256: and 43 characters',
).transform((text) => text.replace(/=$/, ""));

/** What a connection may say besides its `url` and `creds`. */
export const storeOptions = {
  hostKey: z
    .array(fingerprint)
    .optional()
    .describe("For SFTP: the fingerprint of the server's key, or several while the key is being changed."),
  region: textThat((text) => /^[\w-]+$/.test(text), "a region such as eu-west-1")
    .optional()
    .describe("For S3: the bucket's region. Default: `us-east-1`."),
  endpoint: urlOf("http", "https").optional().describe("For S3: the address of a service other than Amazon's."),
  timeout: duration
    .refine((ms) => ms > 0 && ms <= 86_400_000, { params: { expected: "from 1ms to 1d" } })
    .optional()
    .describe("For SFTP and S3: how long to wait for a server that sends nothing. Default: `30s`."),
};

type Written = { url: string; creds?: string } & z.output<z.ZodObject<typeof storeOptions>>;

export const STORE_KINDS = ["sftp", "s3", "file"] as const;

export interface StoreConnection extends Written {
  name: string;
  kind: (typeof STORE_KINDS)[number];
  timeout: number;
}

/** A file or folder on a connection or, with none, on this machine. */
export interface Place {
  connection: StoreConnection | null;
  path: string;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const ALLOWED: Record<StoreConnection["kind"] | "database", string[]> = {
  sftp: ["creds", "hostKey", "timeout"],
  s3: ["creds", "region", "endpoint", "timeout"],
  file: [],
  database: ["creds"],
};

type Errors = Pick<YamlFile<unknown>, "errorAt">;

/** Null for a database. */
export function readStoreConnection({ errorAt }: Errors, name: string, written: Written): StoreConnection | null {
  const url = new URL(written.url);
  const kind = STORE_KINDS.find((each) => url.protocol === `${each}:`);
  const refuse = (setting: string, message: string) => errorAt(["connections", name, setting], message);
  const stray = Object.keys(written).find((key) => key !== "url" && !ALLOWED[kind ?? "database"].includes(key));
  if (stray) throw refuse(stray, `${stray} does not go with a url that starts with ${url.protocol}. Remove it.`);
  if (!kind) return null;

  const store = `Store the login with "gateway creds set ${name} --user USER", and add creds: ${name}.`;
  const hasLogin = [url, new URL(written.endpoint ?? url)].some(({ username, password }) => username || password);
  if (hasLogin) throw refuse("url", `the address of ${name} may hold no user or password. ${store}`);
  if (kind === "sftp" && written.creds === undefined) throw refuse("url", `${name} needs a login. ${store}`);
  if (kind !== "file" && url.hostname === "")
    throw refuse("url", `the url of ${name} names no ${kind === "s3" ? "bucket" : "server"}.`);
  if (url.search || url.hash) throw refuse("url", `in the url of ${name}, write ? as %3F and # as %23.`);
  return { ...written, name, kind, timeout: written.timeout ?? DEFAULT_TIMEOUT_MS };
}

export const placeSetting = z.strictObject({
  connection: filledText.describe("The name of an `sftp://`, `s3://` or `file://` connection in `gateway.yaml`."),
  path: filledText.describe("The file's path on that connection."),
});

export function storeNamed(
  { errorAt }: Errors,
  stores: Map<string, StoreConnection>,
  name: string,
  at: YamlPath,
): StoreConnection {
  const store = stores.get(name);
  if (store) return store;
  const hint = didYouMean(name, stores.keys());
  throw errorAt(at, `gateway.yaml has no sftp://, s3:// or file:// connection named ${name}.${hint}`);
}

/** One spelling for each path, so that two can be compared. The connection's own folder is `.`. */
export function pathOn({ errorAt }: Errors, { kind }: StoreConnection, written: string, at: YamlPath): string {
  const path = posix.normalize(kind === "s3" ? `./${written}` : written).replace(/(.)\/$/, "$1");
  if (kind === "s3" && path.split("/").includes("..")) throw errorAt(at, `${written} leads out of the bucket.`);
  return path;
}

/** What messages and records call a place: `vendor:out/sales.csv`. */
export const placeName = ({ connection, path }: Place): string => (connection ? `${connection.name}:${path}` : path);
