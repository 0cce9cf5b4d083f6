import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type * as z from "zod";
import { builtInCalendars, type Calendar } from "../calendar/calendar.js";
import { UsageError } from "../values/errors.js";
import { readInboxes, type Inbox } from "./inbox-settings.js";
import { readDays } from "./read-calendar.js";
import { settingsSchema } from "./settings-schema.js";
import { readStoreConnection, type StoreConnection } from "./store-settings.js";
import { readYamlFile, readYamlText, type YamlFile } from "./yaml/file.js";

type Written = z.output<typeof settingsSchema>;

export type { Inbox };

/** gateway.yaml with its defaults filled in. Paths are absolute, and lengths of time are in milliseconds. */
export interface Settings extends Omit<Written, "target" | "inboxes" | "calendars" | "connections"> {
  /** `url` is set unless the engine is SQLite. */
  target: Written["target"] & { engine: "sqlite" | "postgres" | "mssql" };
  inboxes: Inbox[];
  /** The built-in ones too. */
  calendars: Map<string, Calendar>;
  /** Those to databases. */
  connections: Map<string, { url: string; creds?: string }>;
  /** Those to places that hold files. */
  stores: Map<string, StoreConnection>;
}

export const SETTINGS_FILE = "gateway.yaml";
/** A home may have given the other built-in names to calendars of its own before they were built in. */
const RESERVED_CALENDARS = ["daily", "workdays", "month-end", "any"];

/** `text` stands in for the file. */
export function readSettings(homeDir: string, text?: string): Settings {
  const home = resolve(homeDir);
  const file = text === undefined ? settingsFile(home) : readYamlText(text, SETTINGS_FILE, settingsSchema);
  const { web, proxy } = file.value;
  const { connections, stores } = connectionsOf(file);
  return {
    ...file.value,
    target: targetOf(file),
    inboxes: readInboxes(file, home, stores),
    calendars: calendarsOf(file),
    connections,
    stores,
    web: { ...web, tls: web.tls && { cert: resolve(home, web.tls.cert), key: resolve(home, web.tls.key) } },
    proxy: proxy && { ...proxy, ca: proxy.ca && resolve(home, proxy.ca) },
  };
}

function settingsFile(home: string): YamlFile<Written> {
  if (existsSync(join(home, SETTINGS_FILE)))
    return readYamlFile(join(home, SETTINGS_FILE), SETTINGS_FILE, settingsSchema);
  // Passing over one of these would load into SQLite what was meant for a server.
  const misnamed = ["gateway.yml", "gateway.yaml.txt"].find((name) => existsSync(join(home, name)));
  if (misnamed) throw new UsageError(`${misnamed} is not read. Rename it to ${SETTINGS_FILE}.`);
  return readYamlText("", SETTINGS_FILE, settingsSchema);
}

function targetOf({ value: { target }, errorAt }: YamlFile<Written>): Settings["target"] {
  const engine = target.url === undefined ? "sqlite" : target.url.startsWith("mssql") ? "mssql" : "postgres";
  if (engine === "sqlite" && target.creds) throw errorAt(["target"], "target has creds but no url. Add the url.");
  if (engine !== "postgres" && target.distributed) {
    throw errorAt(["target", "distributed"], "distributed needs a postgres:// target that runs Citus.");
  }
  if (target.schemas.imp.toLowerCase() === target.schemas.ods.toLowerCase()) {
    throw errorAt(["target", "schemas"], "imp and ods must be different schemas: each has a table for every entity.");
  }
  return { ...target, engine };
}

function connectionsOf(file: YamlFile<Written>): Pick<Settings, "connections" | "stores"> {
  const [connections, stores] = [new Map(), new Map()];
  for (const [name, written] of file.value.connections ?? []) {
    const refuse = (message: string) => file.errorAt(["connections", name], message);
    if (name === "target") throw refuse("the connection named target is built in. Choose another name.");
    const store = readStoreConnection(file, name, written);
    if (store?.kind === "s3" && store.creds && store.creds.toLowerCase() === file.value.proxy?.creds?.toLowerCase())
      throw refuse(`${store.creds} is the proxy's credential. Store the bucket's access key under a name of its own.`);
    if (store) stores.set(name, store);
    else connections.set(name, written);
  }
  return { connections, stores };
}

function calendarsOf(file: YamlFile<Written>): Map<string, Calendar> {
  const { value, errorAt } = file;
  const calendars = builtInCalendars();
  for (const [name, calendar] of value.calendars ?? []) {
    if (RESERVED_CALENDARS.includes(name))
      throw errorAt(["calendars", name], `${name} is a built-in calendar. Choose another name.`);
    const days = readDays(file, ["calendars", name, "days"], calendar.days);
    calendars.set(name, { name, ...calendar, days, holidays: [...new Set(calendar.holidays)].sort() });
  }
  return calendars;
}
