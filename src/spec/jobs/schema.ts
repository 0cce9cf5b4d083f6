// What a file in spec/jobs may say. The descriptions are what an editor shows.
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
const date = z.enum(["previous", "today"]).optional().describe("A run's business date: the calendar's last, or today.");
const retries = z.int().min(0).optional().describe("How many times a failed run resumes by itself. Default: 3.");
const entity = filledText.describe("ENTITY, or ENTITY@SOURCE.");
const to = z
  .union([filledText, placeSetting])
  .describe(
    "Where to deliver the file: a path from the home, or { connection, path }. A path may hold {date:yyyyMMdd}.",
  );
const connection = filledText.describe("A name from the connections of gateway.yaml, or target.");

const command = {
  connection: connection.optional(),
  sites: filledText.optional().describe("A file beside the job, with the columns source, url and creds."),
  parallel: z.int().min(1).max(64).default(4).describe("How many sites are called at once."),
  sql: filledText.optional(),
  file: filledText.optional().describe("A file of SQL beside the job."),
  procedure: textThat((name) => PROCEDURE.test(name), "a procedure's name, such as sales.daily").optional(),
  params: z.array(filledText).optional().describe("What the procedure is given, in order."),
  timeLimit: someTime.prefault("6h").describe("How long one call may take."),
};

const download = z.strictObject({
  url: filledText.describe("It may hold {date:yyyyMMdd}, and likewise from, to and until."),
  entity: entity.optional().describe("Puts a manifest on a plain file."),
  creds: filledText.optional().describe("The credential that the server asks for. Without a user, a bearer token."),
  headers: z.map(z.string(), z.string()).optional(),
  timeout: someTime.prefault("30s").describe("The longest silence."),
  timeLimit: someTime.prefault("1h").describe("How long one attempt may take."),
  unsized: z
    .enum(["refuse", "allow"])
    .default("refuse")
    .describe("For a body whose end only a closed connection marks."),
});

const step = z.strictObject({
  download: download.optional(),
  extract: z
    .strictObject({
      ...command,
      entity,
      to: to.optional(),
      control: filledText.optional().describe("SQL that gives the source's own count, then its sums."),
    })
    .optional(),
  sql: z.strictObject(command).optional(),
  export: z
    .strictObject({
      entity,
      changes: z.boolean().default(false),
      to,
      encryptTo: filledText.optional().describe("The credential that holds the receiver's public PGP key."),
    })
    .optional(),
});

export const jobSchema = z.strictObject({
  job: textThat(isSafeName, SAFE_NAME),
  description: z.string().optional(),
  schedule: z
    .strictObject({
      calendar: daysSetting
        .default("daily")
        .describe("The days on which the job starts: a calendar, [mon, thu] or [1, 15]."),
      at: timeOfDay.optional().describe("Left out: the job runs only when asked."),
      retryEvery: duration
        .optional()
        .describe("How often ready is asked again, and a failed run resumed. Default: 5m."),
      until: deadlineSetting()
        .optional()
        .describe('When to stop waiting for ready: "10:00" or "+3wd 10:00". Default: the end of the day.'),
      start: isoDate.optional().describe("The first business date. Default: that of the day the job is first seen."),
      date,
      retries,
    })
    .optional(),
  date,
  retries,
  ready: z
    .strictObject({
      connection: connection.optional(),
      sql: filledText.optional().describe("Ready once it returns a row."),
      loaded: z.array(filledText).optional().describe("Ready once these entities or feeds have the date."),
    })
    .optional(),
  window: z.strictObject({ start: isoDate, overlap: wholeDays.prefault("0d") }).optional(),
  steps: z.array(step).min(1),
});
