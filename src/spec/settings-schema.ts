// What gateway.yaml may say. Editors show the descriptions, and docs/reference is made from them.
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
  url: urlOf("postgres", "postgresql", "mssql")
    .optional()
    .describe("A `postgres://` or `mssql://` address. Default: SQLite, under `data/`."),
  creds,
  schemas: z
    .strictObject({
      imp: schemaName.default("imp").describe("The schema of the import tables."),
      ods: schemaName.default("ods").describe("The schema of the ODS tables."),
    })
    .prefault({})
    .describe("The schemas that hold the tables on a server."),
  distributed: z.boolean().default(false).describe("Spread the tables over a Citus cluster."),
  parallel: count.default(4).describe("How many feeds may load into a server at once."),
});

const calendar = z.strictObject({
  days: daysSetting
    .default("daily")
    .describe(
      "A built-in calendar, or a list of days such as `[mon, thu]` or `[1, 15]`. See " +
        "docs/calendars.md#which-dates.",
    ),
  monthEnd: z
    .boolean()
    .default(false)
    .describe("The last day of each month is on the calendar too, even on a weekend or holiday."),
  holidays: z.array(isoDate).default([]).describe("Dates that are not working days. See docs/calendars.md#holidays."),
});

const limits = z.strictObject({
  convertTime: duration.prefault("1m").describe("How long a converter may take for each 16 MiB of a file."),
  recordBytes: someBytes.default(DEFAULT_LIMITS.recordBytes).describe("The largest record."),
  columns: count.default(DEFAULT_LIMITS.columns).describe("The most names that the row of column names may have."),
  fileBytes: someBytes.default(DEFAULT_LIMITS.fileBytes).describe("The largest file, once unpacked."),
  unpackRatio: count
    .default(DEFAULT_LIMITS.unpackRatio)
    .describe("How many times its own size a gzip or zip file may unpack to."),
  workbookBytes: someBytes
    .default(DEFAULT_LIMITS.workbookBytes)
    .describe("The largest Excel workbook, once unpacked. See docs/workbooks.md#size."),
  problems: count
    .default(DEFAULT_LIMITS.problems)
    .describe("How many problems a file's report lists. The rest are only counted."),
});

const web = z.strictObject({
  host: filledText.default("127.0.0.1").describe("The address on which `gateway serve` listens."),
  port: z.int().min(0).max(65535).default(8080).describe("The port on which `gateway serve` listens."),
  tls: z
    .strictObject({
      cert: filledText.describe("The certificate's PEM file."),
      key: filledText.describe("The private key's PEM file."),
    })
    .optional()
    .describe("A certificate and its key, to serve HTTPS."),
  trustProxy: z
    .union([z.boolean(), z.int().min(0), filledText])
    .default(false)
    .describe("Behind a reverse proxy: true, the number of proxies, or their addresses."),
  hosts: list.default([]).describe("Other host names by which the page is reached."),
  oidc: oidcSchema.optional().describe("Single sign-on to the page, by OpenID Connect. See docs/single-sign-on.md."),
});

const proxy = z.strictObject({
  url: urlOf("http", "https").optional().describe("The proxy's `http://` or `https://` address."),
  creds,
  noProxy: list.default([]).describe("Hosts, domains and subnets that are reached without the proxy."),
  ca: filledText.optional().describe("A PEM file of further certificate authorities to trust."),
});

const connection = z.strictObject({
  url: urlOf("oracle", "mssql", "postgres", "postgresql", "sqlite", ...STORE_KINDS).describe(
    "A database: `oracle://`, `mssql://`, `postgres://` or `sqlite:PATH`. Or a place that holds files: " +
      "`sftp://`, `s3://` or `file://`.",
  ),
  creds,
  ...storeOptions,
});

const hook = z.strictObject({
  url: urlOf("http", "https").describe("The `http://` or `https://` address to post to."),
  proxy: z
    .boolean()
    .optional()
    .describe(
      "`true` always uses the proxy, and `false` never does. Without it, the proxy is used if there is no " +
        "direct route.",
    ),
});

const alerts = z.strictObject({
  email: z
    .strictObject({
      url: urlOf("smtp", "smtps").describe("The mail server's `smtp://` or `smtps://` address."),
      from: filledText.describe("The address from which alerts are sent."),
      to: z.array(filledText).min(1).describe("The recipients' addresses."),
      creds,
    })
    .optional()
    .describe("Sends alerts by mail."),
  webhook: hook.optional().describe("Posts alerts to a URL, such as a chat channel's."),
  summary: timeOfDay.optional().describe("The time of day at which to send a daily summary."),
  heldFor: duration.prefault("6h").describe("How long a file may be held before an alert goes out."),
});

export const settingsSchema = z.strictObject({
  target: target.prefault({}).describe("The database into which files are loaded. See docs/targets.md."),
  inboxes: z
    .array(z.union([filledText, inboxSetting]))
    .default(["inbox"])
    .describe("The folders into which senders drop files. Each is a path, or a path with settings of its own."),
  settle: duration
    .prefault("2s")
    .describe(
      "How long a file must stay unchanged before the gateway takes it, unless it matches its hash. See " +
        "docs/commands.md#when-a-file-is-taken.",
    ),
  stall: duration
    .prefault("5m")
    .describe("How long a file that may be incomplete must stay unchanged before the gateway takes it."),
  timezone: textThat(isTimezone, "a time zone such as Europe/Warsaw or UTC")
    .optional()
    .describe(
      "The time zone that decides what today is, and when files and jobs are due, such as `Europe/Warsaw`. " +
        "Default: the machine's.",
    ),
  calendars: z
    .map(z.string(), calendar)
    .optional()
    .describe("Calendars of your own, under names that specs and jobs can use. See docs/calendars.md."),
  limits: limits.prefault({}).describe("Limits on the files that the gateway reads. See docs/file-format.md#limits."),
  web: web.prefault({}).describe("The web page and the API. See docs/page.md."),
  proxy: proxy
    .optional()
    .describe("The proxy through which downloads, SFTP and S3 reach the internet. See docs/credentials.md#the-proxy."),
  connections: z
    .map(z.string(), connection)
    .optional()
    .describe(
      "The databases that jobs use, and the SFTP servers, buckets and shares that hold files, each under a " +
        "name. See docs/connections.md#settings.",
    ),
  converters: z
    .map(z.string(), z.array(characters).min(1))
    .optional()
    .describe(
      "Programs that a spec's `convert` can name, each as a list of the program and its arguments. It reads " +
        "standard input and writes standard output. See docs/converters.md.",
    ),
  pgp: z
    .strictObject({ keys: list.default([]).describe("The credentials that hold your private PGP keys.") })
    .prefault({})
    .describe("For files that arrive encrypted. See docs/pgp.md."),
  alerts: alerts.prefault({}).describe("Where and when alerts are sent. See docs/alerts.md."),
  events: hook
    .extend({ creds })
    .optional()
    .describe(
      "A URL that is told the outcome of each file, as JSON without data values. See docs/schedulers.md#events.",
    ),
});
