// What gateway.yaml may say. The descriptions are what an editor shows.
import * as z from "zod";
import { isTimezone } from "../calendar/clock.js";
import { inboxSetting } from "./inbox-settings.js";
import { DEFAULT_LIMITS } from "./limits.js";
import { oidcSchema } from "./oidc-schema.js";
import { daysSetting } from "./read-calendar.js";
import { STORE_KINDS, storeOptions } from "./store-settings.js";
import { characters, duration, filledText, isoDate, size, textThat, timeOfDay, urlOf } from "./yaml/setting-types.js";

const count = z.int().min(1);
const someBytes = size.refine((bytes) => bytes > 0, { params: { expected: "more than 0" } });
const creds = filledText.optional().describe("The name of a credential that `gateway creds set` stored.");
const schemaName = textThat((name) => /^[A-Za-z_]\w{0,62}$/.test(name), "a name of letters, digits and _");
const list = z.array(filledText).transform((items) => items.flatMap((item) => item.split(/\s*,\s*/)));

const target = z.strictObject({
  url: urlOf("postgres", "postgresql", "mssql").optional().describe("Left out: SQLite, under data/."),
  creds,
  schemas: z.strictObject({ imp: schemaName.default("imp"), ods: schemaName.default("ods") }).prefault({}),
  distributed: z.boolean().default(false).describe("Spread the tables over a Citus cluster."),
  parallel: count.default(4).describe("How many feeds may load into a server at once."),
});

const calendar = z.strictObject({
  days: daysSetting.default("daily").describe("A built-in calendar's days, or a list: [mon, thu] or [1, 15]."),
  monthEnd: z.boolean().default(false).describe("The last day of each month counts too, whatever day it is."),
  holidays: z.array(isoDate).default([]),
});

const limits = z.strictObject({
  convertTime: duration.prefault("1m").describe("How long a converter may take for each 16 MiB of a file."),
  recordBytes: someBytes.default(DEFAULT_LIMITS.recordBytes),
  columns: count.default(DEFAULT_LIMITS.columns),
  fileBytes: someBytes.default(DEFAULT_LIMITS.fileBytes),
  unpackRatio: count.default(DEFAULT_LIMITS.unpackRatio).describe("How many times its size an archive may unpack to."),
  workbookBytes: someBytes.default(DEFAULT_LIMITS.workbookBytes).describe("How much a workbook may unpack to."),
  problems: count.default(DEFAULT_LIMITS.problems).describe("How many problems a report lists."),
});

const web = z.strictObject({
  host: filledText.default("127.0.0.1"),
  port: z.int().min(0).max(65535).default(8080),
  tls: z.strictObject({ cert: filledText, key: filledText }).optional().describe("PEM files, to serve HTTPS."),
  trustProxy: z
    .union([z.boolean(), z.int().min(0), filledText])
    .default(false)
    .describe("Behind a reverse proxy: true, the number of proxies, or their addresses."),
  hosts: list.default([]).describe("Other host names by which the page is reached."),
  oidc: oidcSchema.optional().describe("Single sign-on to the page, by OpenID Connect."),
});

const proxy = z.strictObject({
  url: urlOf("http", "https").optional(),
  creds,
  noProxy: list.default([]).describe("Hosts that are reached directly."),
  ca: filledText.optional().describe("A PEM file of further certificate authorities to trust."),
});

const connection = z.strictObject({
  url: urlOf("oracle", "mssql", "postgres", "postgresql", "sqlite", ...STORE_KINDS),
  creds,
  ...storeOptions,
});

const hook = z.strictObject({
  url: urlOf("http", "https"),
  proxy: z.boolean().optional().describe("Always or never through the proxy. Default: if there is no direct way."),
});

const alerts = z.strictObject({
  email: z
    .strictObject({ url: urlOf("smtp", "smtps"), from: filledText, to: z.array(filledText).min(1), creds })
    .optional(),
  webhook: hook.optional(),
  summary: timeOfDay.optional().describe("When to send a daily summary."),
  heldFor: duration.prefault("6h").describe("How long a file may be held before an alert goes out."),
});

export const settingsSchema = z.strictObject({
  target: target.prefault({}).describe("The database that holds the import and ODS tables."),
  inboxes: z
    .array(z.union([filledText, inboxSetting]))
    .default(["inbox"])
    .describe("The folders into which files are dropped, here or on a connection."),
  settle: duration.prefault("2s").describe("How long a file must be unchanged before it is taken."),
  stall: duration.prefault("5m").describe("How long a file that may be cut short is waited for."),
  timezone: textThat(isTimezone, "a time zone such as Europe/Warsaw or UTC").optional(),
  calendars: z.map(z.string(), calendar).optional(),
  limits: limits.prefault({}),
  web: web.prefault({}),
  proxy: proxy.optional().describe("How downloads, SFTP and S3 reach the internet."),
  connections: z
    .map(z.string(), connection)
    .optional()
    .describe("The databases that jobs read, and the SFTP servers, buckets and shares that hold files."),
  converters: z
    .map(z.string(), z.array(characters).min(1))
    .optional()
    .describe(
      "For a spec's convert: a program and its arguments, which reads standard input and writes standard output.",
    ),
  pgp: z
    .strictObject({ keys: list.default([]).describe("The credentials that hold your private PGP keys.") })
    .prefault({})
    .describe("For files that come encrypted."),
  alerts: alerts.prefault({}),
  events: hook
    .extend({ creds })
    .optional()
    .describe("An address that is sent each decided file's object, without data values."),
});
