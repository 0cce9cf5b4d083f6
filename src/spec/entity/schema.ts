// What a spec may say. Editors show the descriptions, and docs/reference is made from them.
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
const decimalMark = z
  .enum([".", ","])
  .optional()
  .describe(
    "The decimal mark of numbers. Without it, a number that could be read in two ways, such as `1,234`, is " +
      "refused.",
  );
const type = z.enum(["text", "integer", "decimal", "float", "date", "time", "timestamp", "boolean"]);

const typeOrIgnore = z.enum([...type.options, "ignore"]);

const allowance = textThat(
  (text) => /^\d{1,15}$/.test(text) || (/^\d+(\.\d+)? ?%$/.test(text) && parseFloat(text) <= 100),
  "a number of rows such as 10, or a share such as 1%",
).transform((text) => (text.endsWith("%") ? { percent: parseFloat(text) } : { rows: Number(text) }));

const typeSettings = {
  type: type.describe("The type of the column's values."),
  length: z.int().min(1).max(10_000_000).optional().describe("For text: the most characters that a value may have."),
  precision: z
    .int()
    .min(1)
    .max(38)
    .optional()
    .describe("For a decimal: the number of digits in all, up to 38. Default: `15`."),
  scale: z
    .int()
    .min(0)
    .max(38)
    .optional()
    .describe("Required for a decimal: the number of digits after the decimal mark."),
};

const column = z.strictObject({
  ...typeSettings,
  type: typeOrIgnore.describe(
    "The type of the column's values. With `ignore`, files may have the column, but no table keeps it. See " +
      "docs/values.md.",
  ),
  required: z.boolean().optional().describe("The value may not be NULL."),
  personal: z
    .boolean()
    .optional()
    .describe("The column holds personal data, which `gateway erase` sets to NULL. See docs/erasing.md."),
  aliases: names.optional().describe("Other names that a file may give this column."),
  strip: characters.optional().describe("Characters to remove from each value, before `map` is applied."),
  map: z
    .map(z.string(), z.string().nullable())
    .optional()
    .describe('Codes and what replaces each, applied after `strip`: `{ M: male, "-": null }`.'),
  default: z.string().optional().describe("The value of an empty field, applied after `map`."),
  min: filledText
    .optional()
    .describe(
      "The lowest number, date, time or timestamp allowed. A date may be relative to the file's date: `-75y`, " +
        "`+3m`, `2w`, `0d`.",
    ),
  max: filledText.optional().describe("The highest value allowed, written like `min`."),
  values: names.min(1).optional().describe("The only values allowed."),
  pattern: filledText
    .optional()
    .describe("A JavaScript regular expression that the whole value must match. Put it in single quotes."),
  format: filledText
    .optional()
    .describe("How a date, time or timestamp is written, such as `dd/MM/yyyy HH:mm`, `HHmm`, `epoch` or `epoch-ms`."),
  zone: filledText
    .optional()
    .describe("For a date or timestamp: the time zone to which a value that comes with an offset is converted."),
  pivot: z
    .int()
    .min(1000)
    .max(9900)
    .optional()
    .describe(
      "For a date or timestamp with two-digit years: the first year that they can mean. With `1930`, they mean " +
        "1930 to 2029.",
    ),
  decimalMark,
  impliedDecimals: z
    .boolean()
    .optional()
    .describe("For a decimal that is written without its mark: `0001035` is 10.35 at a scale of 2."),
  stored: z
    .enum(["zoned", "packed", "binary"])
    .optional()
    .describe(
      "How a mainframe stores the number: with an overpunched sign, as COMP-3, or big-endian. Its decimals are " +
        "implied. See docs/mainframe.md#numbers.",
    ),
  extraDigits: z
    .enum(["round", "cut"])
    .optional()
    .describe(
      "For a decimal, time or timestamp: what to do when a value has more decimals than the column keeps. " +
        "Without it, the value is refused.",
    ),
  references: safeName.optional().describe("Another entity, which must have a row with this value as its key."),
  since: isoDate.optional().describe("Files dated before this may lack the column."),
  until: isoDate.optional().describe("Files dated after this may lack the column, or leave it empty."),
  field: z
    .int()
    .min(1)
    .optional()
    .describe(
      "Which field of the record to read, counted from 1, whatever the file calls it. No two columns may read " +
        "one field. Not for fixed-width records.",
    ),
  path: filledText
    .optional()
    .describe(
      "For JSON and XML: the path from the record to the value, such as `address.city` or `Amt/@Ccy`. See " +
        "docs/json-and-xml.md.",
    ),
  position: z
    .strictObject({
      start: z.int().min(1).optional().describe("The value's first character, counted from 1."),
      width: z.int().min(1).describe("How many characters the value has."),
    })
    .optional()
    .describe("For fixed-width records: where the value is. See docs/file-format.md#fixed-width."),
  width: z
    .int()
    .min(1)
    .optional()
    .describe("For fixed-width records: how many characters the value has. It starts where the previous column ends."),
  group: filledText
    .optional()
    .describe("A name from `records.groups`. The value is read from the nearest line of that group above the row."),
});

const lookup = z.strictObject({
  entity: safeName.describe("The entity in which to look rows up."),
  on: z
    .map(z.string(), filledText)
    .describe("Each key column of that entity, and the column here that gives its value: `{ THEIRS: OURS }`."),
  asOf: filledText
    .optional()
    .describe("A date column, to see the other entity as it was on that date; or `latest`. Default: the file's date."),
  when: expression.optional().describe("An expression. Only the rows for which it is true are looked up."),
  missing: z
    .enum(["reject", "warn", "allow"])
    .default("reject")
    .describe("What happens to a row whose lookup finds nothing. With `warn` or `allow`, it loads with NULLs."),
});

const check = z.strictObject({
  when: expression.optional().describe("An expression. Only the rows for which it is true are checked."),
  assert: expression.describe(
    "An expression that must not be false for any row. If it uses `count`, `sum`, `min` or `max`, it checks " +
      "the whole file.",
  ),
  level: z
    .enum(["reject", "warn"])
    .default("reject")
    .describe("Whether a failed check refuses the row or file, or only gives a warning."),
});

const manifest = z.strictObject({
  name: filledText
    .optional()
    .describe(
      "The pattern of the file's name, with `{date:yyyyMMdd}`. It may also have `{source}`, `{seq}`, `{part}`, " +
        "`{parts}`, `*` and folders.",
    ),
  full: filledText
    .optional()
    .describe("For a `delta` entity: the name pattern of a file that holds the whole set of rows."),
  checksum: filledText
    .optional()
    .describe("The name of a file beside the data file that holds its MD5, SHA-1 or SHA-256, such as `{name}.md5`."),
  done: filledText
    .optional()
    .describe(
      "The name of a marker file that the sender writes once the delivery is complete, such as `{name}.done` " +
        "or `_SUCCESS`.",
    ),
  header: names
    .min(1)
    .optional()
    .describe("The pattern of the first line or lines. It may have `{date}`, `{seq}`, `{source}`, `{count}` and `*`."),
  trailer: names
    .default([])
    .describe("The pattern of the last line or lines. It may have `{count}`, `{sum:COLUMN}` and `*`."),
  date: z
    .union([
      z.literal("arrival"),
      z.strictObject({ column: filledText.describe("The column whose greatest value is the file's date.") }),
    ])
    .optional()
    .describe("Where the file's date comes from if its name has none: the day of its arrival, or a column."),
  sidecar: filledText
    .optional()
    .describe("The name of a control file that holds the manifest line, such as `{name}.ctl`."),
});

export const DEFAULT_DUE = "23:59";

const records = z.strictObject({
  path: filledText
    .optional()
    .describe("For JSON and XML: the path to the records, such as `data.items` or `Stmt/Ntry`."),
  skip: names.min(1).optional().describe("Patterns of the lines that are not records, such as `'#*'`."),
  take: names.min(1).optional().describe("Patterns of the lines that are this entity's rows, such as `'6*'`."),
  groups: z
    .map(z.string(), filledText)
    .optional()
    .describe(
      "A name and a pattern for each kind of line that gives values to the rows below it, such as a batch " + "header.",
    ),
});

export const entitySchema = z.strictObject({
  entity: safeName.describe(
    "The entity's name, which a file's manifest gives to pick this spec. It has letters and digits, with " +
      "`_`, `-` or `.` between them. Case is ignored.",
  ),
  mode: z
    .enum(["snapshot", "delta", "append"])
    .describe(
      "`snapshot`: a file holds every row, so a key that it lacks is deleted. `delta`: rows are inserted or " +
        "updated by key. `append`: rows are added.",
    ),
  key: names
    .default([])
    .describe("The columns that identify a row. None of them may be NULL. Only an `append` entity may have no key."),
  columns: z
    .map(z.string(), z.union([typeOrIgnore, column]))
    .describe("The file's columns, each as `NAME: type` or `NAME: { type: …, other settings }`."),
  lookups: z
    .map(z.string(), lookup)
    .optional()
    .describe("Rows of other entities to look up for each row, under names of your choice. See docs/lookups.md."),
  derive: z
    .map(
      z.string(),
      z.strictObject({
        ...typeSettings,
        from: expression.describe("The expression that computes the value. See docs/expressions.md."),
      }),
    )
    .optional()
    .describe("Columns that are computed from the others. See docs/lookups.md."),
  checks: z
    .map(z.string(), check)
    .optional()
    .describe("Conditions that each row, or the whole file, must meet. See docs/lookups.md."),
  deleteWhen: expression
    .optional()
    .describe(
      "For a `delta` entity: an expression over the file's columns that is true for a row that deletes its key.",
    ),
  id: filledText
    .optional()
    .describe("The name of an integer column to add, in which the gateway gives each key a number of its own."),
  sources: z
    .union([z.array(safeName).min(1), filledText])
    .optional()
    .describe(
      "The senders, if several send this entity: a list of names, or a sites file with a `source` column, " +
        "beside the spec or in `spec/jobs/`.",
    ),

  calendar: daysSetting
    .default("daily")
    .describe(
      "The dates for which a file is expected: a built-in calendar, one from `gateway.yaml`, or a list such as " +
        "`[mon, thu]` or `[1, 15]`. See docs/calendars.md#which-dates.",
    ),
  sequence: z
    .enum(["none", "daily", "running", "any"])
    .default("none")
    .describe(
      "How files are numbered if a date has several. `daily`: from 1 on each date. `running`: on from the " +
        "previous date. `any`: rising, with gaps allowed. See docs/deliveries.md#several-files-a-date.",
    ),
  start: dateOrNone
    .optional()
    .describe("The first date for which a file is expected, such as `2027-01-31`. Default: the first file's date."),
  end: dateOrNone
    .optional()
    .describe("The last date for which a file is expected. The tables stay. See docs/calendars.md#a-feed-that-ends."),
  due: deadlineSetting("never")
    .prefault(DEFAULT_DUE)
    .describe(
      'When a file is late. `"08:00"` is on the next working day, or on the next day if the calendar is daily. ' +
        '`"+0d 18:00"` and `"+3wd 08:00"` count days or working days from the file\'s date. On the `any` ' +
        'calendar, `"+10d"` counts from the last file\'s date. With `never`, no file is late. See ' +
        "docs/calendars.md#when-a-file-is-late.",
    ),

  maxRejects: allowance
    .prefault("0")
    .describe(
      "How many bad rows a file may have, as a count or a share such as `1%`. Up to that many go to the " +
        "rejects table, and the rest load. With more, the file is quarantined.",
    ),
  maxDeleted: allowance
    .prefault("20%")
    .describe(
      "How many rows a snapshot may delete, as a count or a share. A file needs approval if it would delete " +
        "more than this and more than 10 rows, or every row.",
    ),
  unusual: z
    .enum(["quarantine", "warn", "ignore"])
    .default("quarantine")
    .describe(
      "What happens to a valid file that is unlike its feed's earlier files, such as one with an emptied " +
        "column. See docs/unusual.md.",
    ),
  duplicates: z
    .enum(["refuse", "last"])
    .default("refuse")
    .describe(
      "What happens when rows of one file have the same key and different values: they are refused, or the " +
        "last is kept.",
    ),
  extraColumns: z
    .enum(["refuse", "ignore"])
    .default("refuse")
    .describe("What happens when a file has a column that the spec does not list."),
  import: z
    .enum(["all", "changes"])
    .default("all")
    .describe(
      "Which of the last file's accepted rows the import table holds: all, or only those that changed " + "something.",
    ),
  reconcile: z
    .strictObject({ by: names.describe("The columns by which rows are grouped and counted.") })
    .prefault({ by: [] })
    .describe("Further counts for `gateway reconcile`."),
  notify: z
    .strictObject({
      email: z
        .array(textThat((text) => /^[^\s@,;<>]+@[^\s@,;<>]+$/.test(text), "an address such as owner@example.com"))
        .min(1)
        .describe("Their mail addresses."),
    })
    .optional()
    .describe(
      "Who gets this entity's alerts, besides the recipients in `gateway.yaml`. See " +
        "docs/alerts.md#an-entitys-own-recipients.",
    ),

  format: z
    .enum(["json", "xml"])
    .optional()
    .describe(
      "Needed only for JSON and XML. Without it, a file is delimited or fixed-width text, or what its first " +
        "bytes show, such as a workbook. See docs/json-and-xml.md.",
    ),
  convert: filledText
    .optional()
    .describe(
      "The name of a converter in `gateway.yaml`. The rest of the spec then describes the converter's output. " +
        "See docs/converters.md.",
    ),
  delimiter: characters
    .optional()
    .describe(
      "What separates the fields: up to eight characters, or `tab`. Without it, whichever of `|`, `,`, `;` and " +
        "tab fits the column names.",
    ),
  quote: characters.default('"').describe("The character that encloses a value, or `none`."),
  escape: characters
    .optional()
    .describe("The escape character of a database dump, usually `'\\'`. See docs/file-format.md#escapes."),
  escapeStyle: z
    .enum(["text", "csv"])
    .optional()
    .describe(
      "`text`: escapes may be anywhere, as in a MySQL or PostgreSQL dump. `csv`: only a quote within quotes is " +
        "escaped.",
    ),
  encoding: textThat(isEncoding, "an encoding such as utf-8, windows-1252, utf-16le or cp037")
    .default("utf-8")
    .describe(
      "Any encoding that iconv-lite knows, or an EBCDIC code page. A byte-order mark overrides it. See " +
        "docs/mainframe.md#code-pages.",
    ),
  recordLength: z
    .int()
    .min(1)
    .max(LONGEST_RECORD)
    .optional()
    .describe(
      "For fixed-width records with no line ends: the bytes in each. Positions then count bytes. See " +
        "docs/mainframe.md.",
    ),
  header: z
    .boolean()
    .default(true)
    .describe(
      "Whether files have a row of column names. With `false`, each column reads the field after the previous " +
        "column's, unless it has a `field`.",
    ),
  sheet: filledText
    .optional()
    .describe("For Excel workbooks: the name of the sheet to read. Default: the first visible sheet."),
  member: filledText
    .optional()
    .describe(
      "For a zip of several files: the name of the one to read. It may have `*` and `?`. See " +
        "docs/record-types.md#a-member-of-a-zip.",
    ),
  records: records
    .optional()
    .describe(
      "Which lines are rows, if a file has other kinds of line too. See " +
        "docs/record-types.md#several-record-types.",
    ),
  nulls: z.array(characters).default([]).describe("Texts that mean NULL in every column, such as `[NULL, NA]`."),
  decimalMark,
  hash: z.enum(["optional", "required"]).default("optional").describe("Whether a file's manifest must give a hash."),
  signedBy: filledText
    .optional()
    .describe(
      "The credential with which every file must be signed: a shared secret for its manifest, or the sender's " +
        "PGP key. See docs/pgp.md#requiring-a-signature.",
    ),
  manifest: manifest
    .optional()
    .describe(
      "For files without a manifest line: how to find their entity, date and row count. See " +
        "docs/file-format.md#files-without-a-manifest-line.",
    ),
});

export type WrittenSpec = z.output<typeof entitySchema>;
export type ListedColumn = z.output<typeof column>;
/** One that a table keeps. */
export type WrittenColumn = ListedColumn & { type: z.output<typeof type> };
