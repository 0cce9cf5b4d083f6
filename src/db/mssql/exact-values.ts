// Results as exact text, for any statement or procedure.
import { createRequire } from "node:module";
import type * as ValueParser from "tedious/lib/value-parser.js";
import { doubleText, scaledText } from "../../values/canonical.js";
import type { TypeName } from "../../values/column-type.js";
import type { Cell } from "../database.js";
import { realText } from "../../values/real.js";

export interface ResultColumn {
  colName: string;
  type: { name: string };
  dataLength?: number;
}

const DECIMALS = new Set(["DecimalN", "NumericN"]);
const MONEY = new Set(["Money", "MoneyN", "SmallMoney"]);
const MONEY_SCALE = 4;

/** A sign, then a little-endian integer. */
function decimalText(bytes: Buffer, scale: number): string {
  let units = 0n;
  for (let i = bytes.length - 1; i > 0; i--) units = (units << 8n) | BigInt(bytes[i]!);
  return scaledText(bytes[0] === 1 ? units : -units, scale);
}

/** Four bytes, or eight with the high half first. */
function moneyText(bytes: Buffer): string {
  const first = BigInt(bytes.readInt32LE(0));
  return scaledText(bytes.length === 4 ? first : (first << 32n) | BigInt(bytes.readUInt32LE(4)), MONEY_SCALE);
}

// The driver turns DECIMAL and MONEY into doubles, and has no setting against it. A cast to text cannot be put around
// a procedure, so its reader is wrapped to spell the digits from the same bytes. Should a later version bypass the
// wrapper, such values arrive as numbers, and `cellReader` refuses them.
const parser: { readValue: typeof ValueParser.readValue } = createRequire(import.meta.url)(
  "tedious/lib/value-parser.js",
);
const { readValue } = parser;
parser.readValue = (buffer, offset, metadata, options) => {
  const result = readValue(buffer, offset, metadata, options);
  if (typeof result.value !== "number") return result;
  const { name } = metadata.type;
  // A type that can be NULL starts with its length.
  const bytes = () => buffer.subarray(name.endsWith("N") ? offset + 1 : offset, result.offset);
  if (DECIMALS.has(name)) result.value = decimalText(bytes(), metadata.scale!);
  else if (MONEY.has(name)) result.value = moneyText(bytes());
  return result;
};

type Moment = Date & { nanosecondsDelta?: number };

/** A seventh decimal is kept where it is not zero. Despite its name, `nanosecondsDelta` is in seconds. */
function timestampText(value: Moment): string {
  const iso = value.toISOString();
  const fraction = iso.slice(20, 23) + String(Math.round((value.nanosecondsDelta ?? 0) * 1e7)).padStart(4, "0");
  return `${iso.slice(0, 10)} ${iso.slice(11, 19)}${Number(fraction) === 0 ? "" : `.${fraction.replace(/0$/, "")}`}`;
}

type Reading = [type: TypeName, spell: (value: never) => string];

function readingOf({ colName, type: { name }, dataLength }: ResultColumn): Reading {
  const textOnly = (value: unknown) => {
    if (Buffer.isBuffer(value)) return value.toString("hex");
    if (typeof value === "string") return value;
    throw new Error(`The column "${colName}" (${name}) cannot be read exactly. Cast it to varchar in the query.`);
  };
  if (DECIMALS.has(name) || MONEY.has(name)) return ["decimal", textOnly];
  if (name.includes("Int")) return ["integer", String];
  if (name.startsWith("Bit")) return ["boolean", String];
  if (name === "Real" || name.startsWith("Float"))
    return ["float", name === "Real" || dataLength === 4 ? realText : doubleText];
  if (name === "Date") return ["date", (value: Date) => value.toISOString().slice(0, 10)];
  if (name === "Time") return ["time", (value: Moment) => timestampText(value).slice(11)];
  if (name === "DateTimeOffset") return ["text", (value: Moment) => `${timestampText(value)}+00:00`];
  if (name.includes("DateTime")) return ["timestamp", timestampText];
  return ["text", textOnly];
}

export function cellReader(column: ResultColumn): { name: string; type: TypeName; read(value: unknown): Cell } {
  const [type, spell] = readingOf(column);
  return { name: column.colName, type, read: (value) => (value === null ? null : spell(value as never)) };
}
