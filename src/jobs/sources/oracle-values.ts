// Oracle's values as exact text.
import { createRequire } from "node:module";
import type { Cell } from "../../db/database.js";
import { realText } from "../../values/real.js";
import { doubleText } from "../../values/canonical.js";
import type { TypeName } from "../../values/column-type.js";
import { isoDate, twoDigits } from "../../values/dates.js";
import { StepFailure } from "../step-failure.js";

type ParseDate = (this: unknown, bytes: Buffer, isLocal?: boolean, inDatabaseZone?: boolean) => Date | string;

let wrapped = false;

/**
 * The driver makes each date a local `Date`, which drops microseconds and moves a time that the machine's zone skips.
 * It has no setting against that, and TO_CHAR cannot be put around a procedure, so its reader is wrapped to spell the
 * same bytes. Should a later version bypass the wrapper, a `Date` arrives, and `cellReader` refuses it.
 */
export function readDatesAsText(): void {
  if (wrapped) return;
  wrapped = true;
  const { BaseBuffer } = createRequire(import.meta.url)("oracledb/lib/impl/datahandlers/buffer.js");
  const reader: { parseOracleDate: ParseDate } = BaseBuffer.prototype;
  const { parseOracleDate } = reader;
  reader.parseOracleDate = function (bytes, isLocal = true, inDatabaseZone = false) {
    const nanoseconds = bytes.length >= 11 ? bytes.readUInt32BE(7) : 0;
    const fraction = nanoseconds === 0 ? "" : `.${String(nanoseconds).padStart(9, "0").replace(/000$/, "")}`;
    if (isLocal) return wallClockText(bytes) + fraction;
    const instant = parseOracleDate.call(this, bytes, false, inDatabaseZone) as Date;
    return `${instant.toISOString().slice(0, 19).replace("T", " ")}${fraction}+00:00`;
  };
}

/** Century and year are stored plus 100, and hour, minute and second plus 1. */
function wallClockText([century, year, month, day, ...time]: Buffer): string {
  const date = isoDate((century! - 100) * 100 + year! - 100, month!, day!);
  return `${date} ${time
    .slice(0, 3)
    .map((part) => twoDigits(part - 1))
    .join(":")}`;
}

export function cellReader({ name, dbTypeName = "" }: { name: string; dbTypeName?: string }) {
  let type: TypeName = "text";
  if (/^(NUMBER|BINARY_)/.test(dbTypeName)) type = "decimal";
  else if (dbTypeName === "DATE" || dbTypeName === "TIMESTAMP") type = "timestamp";

  function read(value: unknown): Cell {
    if (value === null || typeof value === "string") return value;
    if (typeof value === "boolean") return String(value);
    if (typeof value === "number" && dbTypeName === "BINARY_FLOAT") return realText(value);
    if (typeof value === "number" && dbTypeName !== "NUMBER") return doubleText(value);
    if (Buffer.isBuffer(value)) return value.toString("hex");
    throw new StepFailure(`The column ${name} (${dbTypeName}) cannot be read exactly. Use TO_CHAR in the query.`);
  }
  return { name, type, read };
}
