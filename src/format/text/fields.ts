// The text of fields and records, for the places that need strings: names, totals and reports.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { bufferOf } from "../../values/packed-rows.js";
import { type Escaping, escapedDialect, isEscaped } from "../escaped/dialect.js";
import { writtenText } from "../escaped/written.js";
import type { RecordBatch } from "../extract.js";
import { CR, type Dialect, LF, NONE, PLAIN_QUOTE, type Tokens, isSpace, tokenize } from "./tokenizer.js";

const REPORT_RECORD_CHARACTERS = 2000;
const REPORT_FIELD_CHARACTERS = 200;
const REPORT_FIELDS = 1100;
const CTRL_Z = 0x1a;

type Decode = (start: number, end: number) => string;

export function textBetween(bytes: Buffer, start: number, end: number, quote: number, decode?: Decode): string {
  // A separator lies outside the bounds, so any tab within them is a space.
  while (start < end && isSpace(bytes[start], NONE)) start++;
  while (end > start && isSpace(bytes[end - 1], NONE)) end--;
  if (end - start < 2 || bytes[start] !== quote || bytes[end - 1] !== quote)
    return decode?.(start, end) ?? bytes.toString("utf8", start, end);
  const mark = String.fromCharCode(quote);
  const inner = decode?.(start + 1, end - 1) ?? bytes.toString("utf8", start + 1, end - 1);
  return inner.includes(mark) ? inner.replaceAll(mark + mark, () => mark) : inner;
}

/** Trimmed if it is unquoted, unquoted if it is quoted. */
export function fieldText(batch: RecordBatch, record: number, field: number): string {
  const at = record * (batch.width + 1) + field;
  return textBetween(bufferOf(batch.bytes), batch.bounds[at]! + 1, batch.bounds[at + 1]!, batch.quote);
}

export function recordText(batch: RecordBatch, record: number): string {
  if (batch.written) return writtenText(batch.written, batch.lines[record]!);
  const at = record * (batch.width + 1);
  return bufferOf(batch.bytes).toString("utf8", batch.bounds[at]! + 1, batch.bounds[at + batch.width]);
}

/** Cuts text to a length that a report can show. No database takes a NUL, so it is shown by its symbol. */
export function excerpt(text: string, characters = REPORT_FIELD_CHARACTERS): string {
  const cut = text.length > characters ? `${text.slice(0, characters).replace(/[\ud800-\udbff]$/, "")}…` : text;
  return cut.includes("\0") ? cut.replaceAll("\0", "␀") : cut;
}

export function detailsOf(record: string, fields: string[]): { record: string; fields: string[] } {
  return {
    record: excerpt(record, REPORT_RECORD_CHARACTERS),
    fields: fields.map((field) => excerpt(field)),
  };
}

export function recordDetails(batch: RecordBatch, record: number): { record: string; fields: string[] } {
  const fields = Array.from({ length: batch.width }, (_, field) => fieldText(batch, record, field));
  return detailsOf(recordText(batch, record), fields);
}

export const widthOf = ({ firsts }: Tokens, record: number): number => firsts[record + 1]! - firsts[record]! - 1;
export const startOf = ({ bounds, firsts }: Tokens, record: number): number => bounds[firsts[record]!]! + 1;
export const endOf = ({ bounds, firsts }: Tokens, record: number): number => bounds[firsts[record + 1]! - 1]!;

export function tokenText(tokens: Tokens, record: number): string {
  return tokens.bytes.toString("utf8", startOf(tokens, record), endOf(tokens, record));
}

/** `decode` is for the bytes of `tokens.plain`, where there are such. */
export function tokenField(tokens: Tokens, record: number, field: number, quote: number, decode?: Decode): string {
  const { bytes, bounds, firsts } = tokens.plain ?? tokens;
  const at = firsts[record]! + field;
  return textBetween(bytes, bounds[at]! + 1, bounds[at + 1]!, tokens.plain ? PLAIN_QUOTE : quote, decode);
}

export function tokenFields(tokens: Tokens, record: number, quote: number, most = Infinity, decode?: Decode): string[] {
  const length = Math.min(widthOf(tokens, record), most);
  const fields = new Array<string>(length);
  for (let field = 0; field < length; field++) fields[field] = tokenField(tokens, record, field, quote, decode);
  return fields;
}

export function tokenDetails(tokens: Tokens, record: number, quote: number): { record: string; fields: string[] } {
  return detailsOf(tokenText(tokens, record), tokenFields(tokens, record, quote, REPORT_FIELDS));
}

/** Whether a line holds only spaces and separators, or only an end-of-file mark, and so is no record. */
export function isBlank(tokens: Tokens, record: number, delimiter: number): boolean {
  const start = startOf(tokens, record);
  const end = endOf(tokens, record);
  for (let at = start; at < end; at++) {
    const byte = tokens.bytes[at];
    if (byte !== delimiter && !isSpace(byte, NONE)) return byte === CTRL_Z && end - start === 1;
  }
  return true;
}

export function withoutFinalCtrlZ(bytes: Buffer): Buffer {
  return bytes.at(-1) === CTRL_Z ? bytes.subarray(0, -1) : bytes;
}

export function endsInLineBreak(bytes: Buffer): boolean {
  const last = withoutFinalCtrlZ(bytes).at(-1);
  return last === LF || last === CR;
}

/** The separators that need no setting. */
export const DELIMITERS = ["|", ",", ";", "\t"];

/** The separator of the text that a workbook's sheet is read as. */
export function sheetDelimiter(spec: EntitySpec | undefined): string {
  return DELIMITERS.find((delimiter) => delimiter === spec?.delimiter) ?? ",";
}

export function dialectOf(delimiter: string | null, quote: string | null, escaping?: Escaping): Dialect {
  if (delimiter !== null && isEscaped(delimiter, escaping)) return escapedDialect(delimiter, quote, escaping);
  return { delimiter: delimiter?.charCodeAt(0) ?? NONE, quote: quote?.charCodeAt(0) ?? NONE };
}

export function splitLine(text: string, delimiter: string): string[] {
  const dialect = dialectOf(delimiter, '"');
  const tokens = tokenize(Buffer.from(text), dialect, 1, true, 1);
  return tokens.count === 0 ? [] : tokenFields(tokens, 0, dialect.quote, REPORT_FIELDS);
}

/** Drops the spaces and separators with which a spreadsheet pads a short line. */
export function withoutPadding(text: string): string {
  let end = text.length;
  while (end > 0 && " |,;\t\x1a".includes(text[end - 1]!)) end--;
  return text.slice(0, end);
}
