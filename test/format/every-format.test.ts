// The same rows, written in every format, give the same tables.
import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { makeHome } from "../support/home.js";
import { propertyRuns } from "../support/property.js";
import { parquetOf, text } from "./parquet/support.js";
import { book } from "./workbook/support.js";

/** Each value is canonical text, or null. */
type Row = Record<keyof typeof COLUMNS, string | null>;

const COLUMNS = {
  ID: { type: "integer" },
  NAME: { type: "text" },
  AMOUNT: { type: "decimal", precision: 24, scale: 3 },
  RATIO: { type: "float" },
  DAY: { type: "date" },
  AT: { type: "timestamp" },
  OPENS: { type: "time" },
  ACTIVE: { type: "boolean" },
};
const NAMES = Object.keys(COLUMNS) as (keyof Row)[];
const WIDTH = 30;

const orNull = (value: fc.Arbitrary<string>) => fc.option(value, { freq: 5 });
const instant = fc
  .date({ min: new Date("1901-01-01"), max: new Date("2200-01-01"), noInvalidDate: true })
  .map((date) => date.toISOString().replace("T", " ").slice(0, -1));
const row: fc.Arbitrary<Row> = fc.record({
  ID: fc.oneof(fc.bigInt(0n, 6n), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)).map(String),
  // Every format can hold these: EBCDIC has few letters, and fixed widths have neither line breaks nor outer spaces.
  NAME: orNull(
    fc.string({ unit: fc.constantFrom(..."aZ09 ,|;\"'\\<>&{}[]éßÿ"), maxLength: 20 }).map((text) => `x${text}.`),
  ),
  AMOUNT: orNull(
    fc.bigInt(1n - 10n ** 24n, 10n ** 24n - 1n).map((units) =>
      String(units)
        .replace(/\d+/, (digits) => digits.padStart(4, "0"))
        .replace(/\d{3}$/, ".$&"),
    ),
  ),
  RATIO: orNull(
    fc.float({ min: -(2 ** 40), max: 2 ** 40, noNaN: true }).map((value) => String(Number(value.toPrecision(6)))),
  ),
  DAY: orNull(instant.map((text) => text.slice(0, 10))),
  AT: orNull(instant),
  OPENS: orNull(instant.map((text) => text.slice(11, 19))),
  ACTIVE: orNull(fc.boolean().map(String)),
});
const snapshot = fc.uniqueArray(row, { selector: ({ ID }) => ID, minLength: 1, maxLength: 30, size: "max" });

const valuesOf = (each: Row) => NAMES.map((name) => each[name]);
const lines = (texts: string[]) => texts.map((text) => `${text}\n`).join("");
const padded = (each: Row) =>
  valuesOf(each)
    .map((value) => (value ?? "").padEnd(WIDTH))
    .join("");
const xmlText = (text: string) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const filled = (each: Row) => NAMES.flatMap((name) => (each[name] === null ? [] : [[name, each[name]] as const]));

function jsonObject(each: Row): string {
  const isBare = (name: keyof Row) => ["integer", "decimal", "float", "boolean"].includes(COLUMNS[name].type);
  return `{${filled(each).map(([name, value]) => `"${name}":${isBare(name) ? value : JSON.stringify(value)}`)}}`;
}

interface Format {
  settings?: object;
  column?: object;
  /** For single columns, in place of `column`. */
  columns?: Partial<Record<keyof Row, object>>;
  write(rows: Row[]): string | Uint8Array;
}

const FORMATS: Record<string, Format> = {
  DELIMITED: {
    write: (rows) =>
      lines(
        [NAMES, ...rows.map(valuesOf)].map((values) =>
          values.map((value) => `"${(value ?? "").replaceAll('"', '""')}"`).join(),
        ),
      ),
  },
  ESCAPED: {
    settings: { delimiter: "~|~", escape: "\\", quote: "none" },
    write: (rows) =>
      lines(
        [NAMES, ...rows.map(valuesOf)].map((values) =>
          values.map((value) => value?.replace(/[\\|]/g, "\\$&") ?? "\\N").join("~|~"),
        ),
      ),
  },
  FIXED: { settings: { header: false }, column: { width: WIDTH }, write: (rows) => lines(rows.map(padded)) },
  EBCDIC: {
    settings: { encoding: "cp037", recordLength: WIDTH * NAMES.length },
    column: { width: WIDTH },
    write: (rows) => inEbcdic(rows.map(padded).join("")),
  },
  PACKED: {
    settings: { encoding: "cp037", recordLength: 8 + 13 + 5 + WIDTH * (NAMES.length - 3) },
    column: { width: WIDTH },
    columns: {
      ID: { stored: "binary", width: 8 },
      AMOUNT: { stored: "packed", width: 13 },
      DAY: { stored: "packed", width: 5 },
    },
    write: (rows) => Buffer.concat(rows.flatMap((each) => NAMES.map((name) => storedField(name, each[name])))),
  },
  WORKBOOK: {
    write: (rows) => book([NAMES, ...rows.map((each) => valuesOf(each).map((value) => value && xmlText(value)))]),
  },
  // Its values have types, so how the spec says that text is spelt must make no difference.
  PARQUET: { settings: { decimalMark: ",", nulls: ["0", "true"] }, write: inParquet },
  JSON_LINES: { settings: { format: "json" }, write: (rows) => lines(rows.map(jsonObject)) },
  JSON_ARRAY: { settings: { format: "json" }, write: (rows) => `[\n${rows.map(jsonObject).join(",\n")}\n]` },
  JSON_NESTED: {
    settings: { format: "json", records: { path: "data.items" } },
    write: (rows) => `{"data":{"items":[${rows.map(jsonObject)}]}}`,
  },
  XML_ELEMENTS: {
    settings: { format: "xml", records: { path: "rows/row" } },
    write(rows) {
      const element = (each: Row) => filled(each).map(([name, value]) => `<${name}>${xmlText(value)}</${name}>`);
      return `<rows>\n${lines(rows.map((each) => `<row>${element(each).join("\n")}</row>`))}</rows>`;
    },
  },
  XML_ATTRIBUTES: {
    settings: { format: "xml", records: { path: "rows/row" } },
    write(rows) {
      const attributes = (each: Row) => filled(each).map(([name, value]) => `${name}="${xmlText(value)}"`);
      const text = `<rows>${rows.map((each) => `<row ${attributes(each).join(" ")}/>`).join("")}</rows>`;
      return iconv.encode(`<?xml version="1.0" encoding="windows-1252"?>${text}`, "windows-1252");
    },
  },
};

function inParquet(rows: Row[]): Buffer {
  const data = (name: keyof Row, valueOf: (text: string) => unknown) =>
    rows.map((each) => each[name] && valueOf(each[name]));
  const milliseconds = (moment: string) => Date.parse(`${moment.replace(" ", "T")}Z`);
  const decimal = {
    type: "FIXED_LEN_BYTE_ARRAY",
    type_length: 11,
    converted_type: "DECIMAL",
    precision: 24,
    scale: 3,
  } as const;
  return parquetOf({
    ID: { type: "INT64", data: data("ID", BigInt) },
    NAME: text(...data("NAME", String)),
    AMOUNT: { ...decimal, data: data("AMOUNT", (amount) => BigInt(amount.replace(".", ""))) },
    RATIO: { type: "DOUBLE", data: data("RATIO", Number) },
    DAY: { type: "INT32", converted_type: "DATE", data: data("DAY", (day) => new Date(day)) },
    AT: { type: "INT64", converted_type: "TIMESTAMP_MILLIS", data: data("AT", milliseconds) },
    OPENS: {
      type: "INT32",
      converted_type: "TIME_MILLIS",
      data: data("OPENS", (time) => milliseconds(`1970-01-01 ${time}`)),
    },
    ACTIVE: { type: "BOOLEAN", data: data("ACTIVE", JSON.parse) },
  });
}

/** Code page 037, as far as the rows need it. */
function inEbcdic(text: string): Buffer {
  const characters = "0123456789 .-+:aZxtruefls,|;\"'\\<>&{}[]éßÿ";
  const bytes = Buffer.from(
    "f0f1f2f3f4f5f6f7f8f9404b604e7a81e9a7a399a4858693a26b4f5e7f7de04c6e50c0d0babb5159df",
    "hex",
  );
  return Buffer.from([...text].map((character) => bytes[characters.indexOf(character)]!));
}

function storedField(name: keyof Row, value: string | null): Buffer {
  if (name === "ID") return Buffer.from(BigInt.asUintN(64, BigInt(value!)).toString(16).padStart(16, "0"), "hex");
  if (name !== "AMOUNT" && name !== "DAY") return inEbcdic((value ?? "").padEnd(WIDTH));
  const halves = value === null ? "" : value.replace(/\D/g, "") + (value.startsWith("-") ? "d" : "c");
  return Buffer.from(halves.padStart(name === "DAY" ? 10 : 26, "0"), "hex");
}

/** JSON is YAML too. */
function specOf(entity: string, { settings, column, columns: own }: Format): string {
  const columns = Object.fromEntries(NAMES.map((name) => [name, { ...COLUMNS[name], ...(own?.[name] ?? column) }]));
  const manifest = { name: `${entity}-{date:yyyyMMdd}` };
  return JSON.stringify({
    entity,
    mode: "snapshot",
    key: ["ID"],
    due: "never",
    maxDeleted: "100%",
    manifest,
    columns,
    ...settings,
  });
}

test("two days' rows give the same history in every format", () => {
  const specs = Object.entries(FORMATS).map(([entity, format]) => [`spec/${entity}.yaml`, specOf(entity, format)]);
  const property = fc.property(snapshot, snapshot, (first, others) => {
    // The second day keeps a row, so that it neither repeats the first nor deletes all of it.
    const second = [{ ...first[0]!, NAME: "aZ" }, ...others.filter(({ ID }) => ID !== first[0]!.ID)];
    const home = makeHome(Object.fromEntries(specs));
    const files = Object.entries(FORMATS).flatMap(([entity, { write }]) =>
      [first, second].map((rows, day) => home.write(`${entity}-2026120${day + 1}`, write(rows))),
    );
    const loaded = home.gateway("load", ...files);
    expect(
      loaded.json.map(({ status, problems }) => [status, ...problems]),
      loaded.stderr,
    ).toEqual(files.map(() => ["loaded"]));

    const selected = `${NAMES.map((name) => `"${name.toLowerCase()}"`)}, _valid_from, _valid_to, _hash`;
    const [yardstick, ...rest] = Object.keys(FORMATS).map((entity) => ({
      entity,
      versions: home.query(`select ${selected} from ods.${entity}_history order by _valid_from, id`),
    }));
    const firstDay = yardstick!.versions.filter((version) => version._valid_from === "2026-12-01");
    expect(firstDay.map(({ id, name, day }) => [String(id), name, day]).sort()).toEqual(
      first.map(({ ID, NAME, DAY }) => [ID, NAME, DAY]).sort(),
    );
    for (const { entity, versions } of rest) expect(versions, entity).toEqual(yardstick!.versions);
  });
  fc.assert(property, propertyRuns(4));
}, 0);
