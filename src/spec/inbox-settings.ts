// The inboxes of gateway.yaml: folders here, and folders on connections.
import { createHash } from "node:crypto";
import { join, posix, relative, resolve, sep } from "node:path";
import * as z from "zod";
import { pathOn, placeName, storeNamed, type Place, type StoreConnection } from "./store-settings.js";
import type { YamlFile } from "./yaml/file.js";
import { duration, filledText } from "./yaml/setting-types.js";

export const inboxSetting = z.strictObject({
  connection: filledText
    .optional()
    .describe(
      "The name of the `sftp://`, `s3://` or `file://` connection that has the folder. Without it, the folder " +
        "is on this machine. See docs/connections.md.",
    ),
  path: filledText.describe("The folder."),
  entities: z
    .array(filledText)
    .min(1)
    .optional()
    .describe("The only entities whose files this inbox accepts. Default: all."),
  settle: duration.optional().describe("Overrides the top-level `settle` for this inbox."),
  stall: duration.optional().describe("Overrides the top-level `stall` for this inbox."),
  every: duration
    .refine((ms) => ms > 0, { params: { expected: "more than 0" } })
    .optional()
    .describe("On a connection: how often `gateway serve` lists the folder. Default: `1m`."),
  then: z
    .union([
      z.enum(["leave", "delete"]),
      z.strictObject({ move: filledText.describe("The folder on that connection to which the file is moved.") }),
    ])
    .optional()
    .describe(
      "On a connection: what happens to the remote file once the gateway has stored its copy. Default: `leave`.",
    ),
  receipts: filledText
    .refine((text) => !/^(true|false|yes|no|on|off)$/i.test(text), "must name a folder, such as receipts/crm")
    .optional()
    .describe(
      "A folder, on the inbox's connection if it has one, that gets a receipt with the outcome of each file. " +
        "See docs/connections.md#receipts.",
    ),
});

export interface Inbox {
  /** For one on a connection, the folder in the home where copies of its files wait to be taken. */
  path: string;
  /** In upper case. Null lets it send any. */
  entities: string[] | null;
  settle: number;
  stall: number;
  receipts: Place | null;
  remote: Remote | null;
}

interface Remote extends Place {
  connection: StoreConnection;
  every: number;
  onceTaken: "leave" | "delete" | { move: string };
}

export type RemoteInbox = Inbox & { remote: Remote };

export const remoteInboxes = (inboxes: Inbox[]) => inboxes.filter((inbox): inbox is RemoteInbox => !!inbox.remote);
export const localInboxes = (inboxes: Inbox[]) => inboxes.filter(({ remote }) => !remote);

/** What messages call an inbox. */
export const inboxName = ({ path, remote }: Inbox): string => (remote ? placeName(remote) : path);

/** Where a file was found, as its sender knows it. */
export function originName(inboxes: Inbox[], { origin, name }: { origin: string; name: string }): string {
  const remote = inboxes.find(({ path }) => join(path, name) === origin)?.remote;
  return remote ? placeName({ ...remote, path: posix.join(remote.path, name) }) : origin;
}

/** The folders on its connection, or here, that an inbox writes to. */
export function outputsOf({ receipts, remote }: Inbox): Place[] {
  const moved = remote && typeof remote.onceTaken === "object" && { ...remote, path: remote.onceTaken.move };
  return [...(receipts ? [receipts] : []), ...(moved ? [moved] : [])];
}

const DEFAULT_EVERY_MS = 60_000;
const OWN_FOLDERS = ["", "spec", "archive", "quarantine", "data"];

type Written = z.output<typeof inboxSetting>;
type File = YamlFile<{ inboxes: (string | Written)[]; settle: number; stall: number }>;

export function readInboxes(file: File, home: string, stores: Map<string, StoreConnection>): Inbox[] {
  const inboxes = file.value.inboxes.map((written, index) =>
    readInbox(file, typeof written === "string" ? { path: written } : written, index, home, stores),
  );
  const names = inboxes.map(inboxName);
  for (const [index, inbox] of inboxes.entries()) {
    const refuse = (message: string) => file.errorAt(["inboxes", index], message);
    if (names.indexOf(inboxName(inbox)) < index)
      throw refuse(`the inbox ${inboxName(inbox)} is listed twice. Remove one.`);
    const looping = outputsOf(inbox).find((place) => names.includes(placeName(place)));
    if (looping)
      throw refuse(`${placeName(looping)} is an inbox, so what is put there would be taken. Name another folder.`);
  }
  return inboxes;
}

function readInbox(file: File, written: Written, index: number, home: string, stores: Map<string, StoreConnection>) {
  const at = (setting: keyof Written) => ["inboxes", index, setting];
  const connection = written.connection ? storeNamed(file, stores, written.connection, at("connection")) : null;

  function folder(setting: keyof Written, path: string, use: string): string {
    if (connection) return pathOn(file, connection, path, at(setting));
    if (!OWN_FOLDERS.includes(relative(home, resolve(home, path)).split(sep)[0]!.toLowerCase()))
      return resolve(home, path);
    throw file.errorAt(at(setting), `${path} holds the gateway's own files, so it cannot ${use}.`);
  }

  const { then = "leave", every = DEFAULT_EVERY_MS, settle = file.value.settle, stall = file.value.stall } = written;
  const path = folder("path", written.path, "be an inbox");
  const entities = written.entities?.map((entity) => entity.toUpperCase()) ?? null;
  const receipts = written.receipts ? { connection, path: folder("receipts", written.receipts, "get receipts") } : null;
  if (!connection) {
    const stray = (["every", "then"] as const).find((setting) => setting in written);
    if (!stray) return { path, entities, settle, stall, receipts, remote: null };
    const message = `${stray} goes with a connection. A folder here is watched, and its files are moved to the archive.`;
    throw file.errorAt(at(stray), message);
  }

  const onceTaken = typeof then === "string" ? then : { move: folder("then", then.move, "get files") };
  const digest = createHash("sha256").update(placeName({ connection, path })).digest("hex").slice(0, 16);
  const copies = join(home, "data", "remote", digest);
  return { path: copies, entities, settle, stall, receipts, remote: { connection, path, every, onceTaken } };
}
