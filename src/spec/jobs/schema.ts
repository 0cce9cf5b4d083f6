// What a file in spec/jobs may say. Editors show the descriptions, and docs/reference is made from them.
import * as z from "zod";
import { DAY_MS } from "../../values/dates.js";
import { daysSetting, deadlineSetting } from "../read-calendar.js";
import { isSafeName, SAFE_NAME } from "../safe-name.js";
import { placeSetting } from "../store-settings.js";
import { duration, filledText, isoDate, textThat, timeOfDay } from "../yaml/setting-types.js";

const NAME_PART = String.raw`(?:[\p{L}_][\p{L}\d_$#]*|"[^"]+"|\[[^\]]+\])`;
const PROCEDURE = new RegExp(String.raw`^${NAME_PART}(?:\.${NAME_PART}){0,3}$`, "u");

const someTime = duration.refine((ms) => ms > 0 && ms < 2 ** 31, { params: { expected: "from 1ms to 24d" } });
const wholeDays = duration.refine((ms) => ms % DAY_MS === 0, { params: { expected: "whole days, such as 2d" } });
const date = z
  .enum(["previous", "today"])
  .optional()
  .describe(
    "The business date that a run is for: the calendar's previous date, or the day on which it starts. " +
      "Default: `previous`.",
  );
const retries = z
  .int()
  .min(0)
  .optional()
  .describe("How many times a failed run is retried automatically. Default: `3`.");
const entity = filledText.describe("The entity that the rows belong to, as `ENTITY` or `ENTITY@SOURCE`.");
const to = z
  .union([filledText, placeSetting])
  .describe(
    "Where to deliver the file: a path from the home, or a path on a connection. It may have " + "`{date:yyyyMMdd}`.",
  );
const connection = filledText.describe("The name of a connection in `gateway.yaml`, or `target`.");

const command = {
  connection: connection.optional(),
  sites: filledText
    .optional()
    .describe(
      "Instead of `connection`: a file beside the job that lists many databases, with the columns `source`, " +
        "`url` and `creds`.",
    ),
  parallel: z.int().min(1).max(64).default(4).describe("How many sites are called at once."),
  sql: filledText.optional().describe("The SQL to run. Give one of `sql`, `file` and `procedure`."),
  file: filledText.optional().describe("A file beside the job that holds the SQL to run."),
  procedure: textThat((name) => PROCEDURE.test(name), "a procedure's name, such as sales.daily")
    .optional()
    .describe("The stored procedure to call."),
  params: z
    .array(filledText)
    .optional()
    .describe("The parameters to pass to the procedure, in order, such as `[from, until]`."),
  timeLimit: someTime.prefault("6h").describe("How long one call may take."),
};

const download = z.strictObject({
  url: filledText.describe(
    "The address to download. It may have `{date:yyyyMMdd}`, and likewise `{from}`, `{to}` and `{until}`.",
  ),
  entity: entity
    .optional()
    .describe("For a file that has no manifest of its own: its entity, as `ENTITY` or `ENTITY@SOURCE`."),
  creds: filledText
    .optional()
    .describe("The credential with which to sign in. One that has no user is sent as a bearer token."),
  headers: z.map(z.string(), z.string()).optional().describe("Further HTTP headers to send."),
  timeout: someTime.prefault("30s").describe("How long to wait for a server that sends nothing."),
  timeLimit: someTime.prefault("1h").describe("How long one attempt may take."),
  unsized: z
    .enum(["refuse", "allow"])
    .default("refuse")
    .describe(
      "Whether to accept a response of no stated length, which could be cut short unnoticed. It applies with " +
        "`entity`.",
    ),
});

const step = z.strictObject({
  download: download.optional().describe("Downloads a file over HTTP, and loads it."),
  extract: z
    .strictObject({
      ...command,
      entity,
      to: to.optional(),
      control: filledText
        .optional()
        .describe(
          "A query that returns the source's own row count, then its sums. The step fails if the extracted rows " +
            "differ.",
        ),
    })
    .optional()
    .describe("Reads rows from a database, and loads them. With `to`, it delivers them as a file instead."),
  sql: z.strictObject(command).optional().describe("Runs SQL or a stored procedure."),
  export: z
    .strictObject({
      entity,
      changes: z.boolean().default(false).describe("Export only what has changed since this step last ran."),
      to,
      encryptTo: filledText.optional().describe("The credential that holds the receiver's public PGP key."),
    })
    .optional()
    .describe("Writes an entity's rows to a file, as of the run's date."),
});

export const jobSchema = z.strictObject({
  job: textThat(isSafeName, SAFE_NAME).describe("The job's name."),
  description: z.string().optional().describe("What the job is for, in your own words."),
  schedule: z
    .strictObject({
      calendar: daysSetting
        .default("daily")
        .describe(
          "The days on which the job starts: a built-in calendar, one from `gateway.yaml`, or a list such as " +
            "`[mon, thu]` or `[1, 15]`. See docs/calendars.md#jobs.",
        ),
      at: timeOfDay.optional().describe("When the job starts. Without it, the job runs only when you ask."),
      retryEvery: duration
        .optional()
        .describe("How often `ready` is checked again, and how soon a failed run is retried. Default: `5m`."),
      until: deadlineSetting()
        .optional()
        .describe(
          'When to stop waiting for `ready`, such as `"10:00"` or, in working days, `"+3wd 10:00"`. Default: ' +
            '`"23:59"`.',
        ),
      start: isoDate
        .optional()
        .describe(
          "The first business date. Without it, a new schedule follows on from a run by hand in the last month, or " +
            "else begins today.",
        ),
      date,
      retries,
    })
    .optional()
    .describe("When the job runs by itself."),
  date,
  retries,
  ready: z
    .strictObject({
      connection: connection.optional(),
      sql: filledText
        .optional()
        .describe("A query. The job is ready once it returns a row, unless that is a lone 0, false, `N` or NULL."),
      loaded: z
        .array(filledText)
        .optional()
        .describe("Entities or feeds. The job is ready once they have loaded or skipped the run's date."),
    })
    .optional()
    .describe("A condition that must hold before the steps start."),
  window: z
    .strictObject({
      start: isoDate.describe("The date from which the first run starts."),
      overlap: wholeDays.prefault("0d").describe("How many days that were already covered each run fetches again."),
    })
    .optional()
    .describe("Makes each run cover the dates since the last successful run, from `:from` to `:to`."),
  steps: z
    .array(step)
    .min(1)
    .describe("The steps, in order. Each is one of `download`, `extract`, `sql` and `export`."),
});
