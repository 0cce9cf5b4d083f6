// What a spec may say. The descriptions are what an editor shows.
import * as z from "zod";
import { isEncoding } from "../encodings.js";
import { daysSetting, deadlineSetting } from "../read-calendar.js";
import { LONGEST_RECORD } from "../limits.js";
import { isSafeName, SAFE_NAME } from "../safe-name.js";
import { characters, DATE_EXAMPLE, filledText, isIsoDate, isoDate, textThat } from "../yaml/setting-types.js";

const safeName = textThat(isSafeName, SAFE_NAME);
const names = z.array(filledText);
const expression = filledText;
const dateOrNone = textThat((text) => text === "none" || isIsoDate(text), DATE_EXAMPLE);
const decimalMark = z.enum([".", ","]).optional().describe("Needed where 1,234 or 1.000 could be read either way.");
const type = z.enum(["text", "integer", "decimal", "float", "date", "time", "timestamp", "boolean"]);

const typeOrIgnore = z.enum([...type.options, "ignore"]);

const allowance = textThat(
  (text) => /^\d{1,15}$/.test(text) || (/^\d+(\.\d+)? ?%$/.test(text) && parseFloat(text) <= 100),
  "a number of rows such as 10, or a share such as 1%",
).transform((text) => (text.endsWith("%") ? { percent: parseFloat(text) } : { rows: Number(text) }));

const typeSettings = {
  type,
  length: z.int().min(1).max(10_000_000).optional().describe("Text: the most characters."),
  precision: z.int().min(1).max(38).optional().describe("Decimal: the number of digits in all; 15 if left out."),
  scale: z.int().min(0).max(38).optional().describe("Decimal: the number of digits after the mark."),
};

const column = z.strictObject({
  ...typeSettings,
  type: typeOrIgnore.describe("ignore: files may bring the column, and no table keeps it."),
  required: z.boolean().optional(),
  personal: z.boolean().optional().describe("gateway erase makes it NULL for a key."),
  aliases: names.optional().describe("Other names that a file may give this column."),
  strip: characters.optional().describe("Characters to remove."),
  map: z.map(z.string(), z.string().nullable()).optional().describe("Codes to replace, after strip."),
  default: z.string().optional().describe("The value of an empty field."),
  min: filledText.optional().describe("For a date, this may be relative to the file's date: -75y."),
  max: filledText.optional(),
  values: names.min(1).optional().describe("The only values allowed."),
  pattern: filledText.optional().describe("A regular expression that the whole value must match."),
  format: filledText
    .optional()
    .describe("How a date, time or timestamp is written: dd/MM/yyyy, HHmm, epoch or epoch-ms."),
  zone: filledText.optional().describe("The time zone in which to keep a timestamp that comes with an offset."),
  pivot: z
    .int()
    .min(1000)
    .max(9900)
    .optional()
    .describe("The first of the hundred years that a two-digit year can mean: 1930."),
  decimalMark,
  impliedDecimals: z.boolean().optional().describe("Decimal: true if 0001035, with no mark, is 10.35 at a scale of 2."),
  stored: z
    .enum(["zoned", "packed", "binary"])
    .optional()
    .describe("A mainframe's number: with an overpunched sign, COMP-3, or big-endian. Its decimals are implied."),
  extraDigits: z
    .enum(["round", "cut"])
    .optional()
    .describe("Decimal, time or timestamp: what to do with more decimals than it keeps. Left out: refuse them."),
  references: safeName.optional().describe("An entity that must have this value as its key."),
  since: isoDate.optional().describe("Files dated before this may lack the column."),
  until: isoDate.optional().describe("Files dated after this may lack the column."),
  field: z.int().min(1).optional().describe("The field to take, counted from 1, whatever the file calls it."),
  path: filledText.optional().describe("JSON and XML: where the value lies, from its record: address.city, Amt/@Ccy."),
  position: z
    .strictObject({ start: z.int().min(1).optional(), width: z.int().min(1) })
    .optional()
    .describe("Fixed-width records: the first character, counted from 1, and how many."),
  width: z.int().min(1).optional().describe("Fixed-width records: this many characters, after the column before."),
  group: filledText.optional().describe("One of records.groups: the value is on the nearest such line above the row."),
});

const lookup = z.strictObject({
  entity: safeName,
  on: z.map(z.string(), filledText).describe("Each key column of the other entity, and the column here that gives it."),
  asOf: filledText.optional().describe("A date column, or latest. Left out: the file's date."),
  when: expression.optional(),
  missing: z.enum(["reject", "warn", "allow"]).default("reject"),
});

const check = z.strictObject({
  when: expression.optional(),
  assert: expression.describe("Of each row or, with count, sum, min or max, of the whole file."),
  level: z.enum(["reject", "warn"]).default("reject"),
});

const manifest = z.strictObject({
  name: filledText
    .optional()
    .describe("The file's name, with {date:yyyyMMdd}, and perhaps {source}, {seq}, {part}, {parts}, * and folders."),
  full: filledText.optional().describe("Delta: the name of a file that holds the whole set."),
  checksum: filledText.optional().describe("A file beside it with its MD5, SHA-1 or SHA-256: {name}.md5."),
  done: filledText.optional().describe("A marker that says that the delivery is complete: {name}.done, or _SUCCESS."),
  header: names.min(1).optional().describe("The first line or lines, with {date}, {seq}, {source}, {count} and *."),
  trailer: names.default([]).describe("The last line or lines, with {count}, {sum:COLUMN} and *."),
  date: z
    .union([z.literal("arrival"), z.strictObject({ column: filledText })])
    .optional()
    .describe("For a name with no date: arrival, or the column whose greatest value is the date."),
  sidecar: filledText.optional().describe("A control file that holds the manifest line: {name}.ctl."),
});

export const DEFAULT_DUE = "23:59";

const records = z.strictObject({
  path: filledText.optional().describe("JSON and XML: where the records lie: data.items, Stmt/Ntry."),
  skip: names.min(1).optional().describe("Lines that are not records: '#*'."),
  take: names.min(1).optional().describe("The lines that are this entity's rows: '6*'."),
  groups: z.map(z.string(), filledText).optional().describe("Lines that give columns to the rows below them."),
});

export const entitySchema = z.strictObject({
  entity: safeName.describe("The name by which a file's manifest picks this spec."),
  mode: z
    .enum(["snapshot", "delta", "append"])
    .describe("snapshot: the whole set, so an absent key is deleted. delta: changes by key. append: rows are added."),
  key: names.default([]).describe("The columns that tell one row from another."),
  columns: z.map(z.string(), z.union([typeOrIgnore, column])),
  lookups: z.map(z.string(), lookup).optional(),
  derive: z.map(z.string(), z.strictObject({ ...typeSettings, from: expression })).optional(),
  checks: z.map(z.string(), check).optional(),
  deleteWhen: expression.optional().describe("Delta: true for a row that deletes its key."),
  id: filledText.optional().describe("An integer column that the gateway mints for each key."),
  sources: z
    .union([z.array(safeName).min(1), filledText])
    .optional()
    .describe("A list of senders, or a sites file."),

  calendar: daysSetting
    .default("daily")
    .describe("Built in, a name from gateway.yaml, or a list: [mon, thu] or [1, 15]."),
  sequence: z
    .enum(["none", "daily", "running", "any"])
    .default("none")
    .describe(
      "Several files a date. daily: numbered from 1 each date. running: numbered on. any: in any rising order.",
    ),
  start: dateOrNone.optional().describe("The first date expected."),
  end: dateOrNone.optional().describe("The last date expected. The tables stay."),
  due: deadlineSetting("never")
    .prefault(DEFAULT_DUE)
    .describe(
      'When a date\'s file is late. "08:00": on the next day or, unless the calendar is daily, the next working day. ' +
        '"+0d 18:00", "+3wd 08:00": so many days, or working days, after the date. On any, "+10d": after the last date.',
    ),

  maxRejects: allowance.prefault("0").describe("How many bad rows a file may have and still load."),
  maxDeleted: allowance.prefault("20%").describe("How many rows a snapshot may delete without approval."),
  unusual: z
    .enum(["quarantine", "warn", "ignore"])
    .default("quarantine")
    .describe("What becomes of a valid file with a column that looks damaged. ignore also gives no warnings."),
  duplicates: z.enum(["refuse", "last"]).default("refuse").describe("Rows with one key and different values."),
  extraColumns: z.enum(["refuse", "ignore"]).default("refuse"),
  import: z.enum(["all", "changes"]).default("all").describe("Which of the last file's rows the import table holds."),
  reconcile: z.strictObject({ by: names }).prefault({ by: [] }).describe("Columns to count rows by."),
  notify: z
    .strictObject({
      email: z
        .array(textThat((text) => /^[^\s@,;<>]+@[^\s@,;<>]+$/.test(text), "an address such as owner@example.com"))
        .min(1),
    })
    .optional()
    .describe("Who gets the alerts about this entity, besides those in gateway.yaml."),

  format: z.enum(["json", "xml"]).optional().describe("Left out: delimited or fixed-width text, or a workbook."),
  convert: filledText.optional().describe("A converter in gateway.yaml, whose output the rest of this spec describes."),
  delimiter: characters
    .optional()
    .describe("Up to eight characters, or tab. Left out: whichever of | , ; and tab fits."),
  quote: characters.default('"').describe("One character, or none."),
  escape: characters.optional().describe("The character, usually a backslash, that takes the meaning from the next."),
  escapeStyle: z
    .enum(["text", "csv"])
    .optional()
    .describe("text: escapes are anywhere, as in a MySQL or PostgreSQL dump. csv: only for a quote within quotes."),
  encoding: textThat(isEncoding, "an encoding such as utf-8, windows-1252, utf-16le or cp037").default("utf-8"),
  recordLength: z
    .int()
    .min(1)
    .max(LONGEST_RECORD)
    .optional()
    .describe("Fixed-width records with no line ends: the bytes in each. Positions then count bytes."),
  header: z.boolean().default(true).describe("false where files have no column-name row."),
  sheet: filledText.optional().describe("Excel workbooks: the sheet to read."),
  member: filledText.optional().describe("Zip files: the member to read, perhaps with * and ?."),
  records: records.optional().describe("Which lines are rows, where a file has other kinds too."),
  nulls: z.array(characters).default([]).describe("Texts that mean NULL."),
  decimalMark,
  hash: z.enum(["optional", "required"]).default("optional"),
  signedBy: filledText
    .optional()
    .describe("The credential under which each file must be signed: a shared secret, or the sender's PGP key."),
  manifest: manifest.optional().describe("For files without a manifest line."),
});

export type WrittenSpec = z.output<typeof entitySchema>;
export type ListedColumn = z.output<typeof column>;
/** One that a table keeps. */
export type WrittenColumn = ListedColumn & { type: z.output<typeof type> };
