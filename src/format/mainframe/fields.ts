// The text of each column of a record of bytes. Numbers come out as plain digits, with their sign and decimal mark.
import { isUtf8 } from "node:buffer";
import { isUtf8Name } from "../../spec/encodings.js";
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { isEpoch } from "../../values/epoch.js";
import { OVERPUNCHED, hexText, unpunched } from "../../values/parsers/stored.js";
import { PLAIN_QUOTE } from "../text/tokenizer.js";
import { type CodePage, bytesOfLine, codePageOf } from "./record-lines.js";

type Column = Pick<ColumnSpec, "type" | "position" | "stored" | "scale" | "impliedDecimals" | "decimalMark" | "format">;

/** Writes a field at `size` in `output`, and returns where it ends, or `NOT_TEXT`. */
export type FieldWriter = (record: Buffer, output: Buffer, size: number) => number;

export const NOT_TEXT = -1;
/** No field's text is longer than this for each of its bytes, and `MOST_ADDED` more. */
export const MOST_PER_BYTE = 4;
export const MOST_ADDED = 64;

const [MINUS, ZERO, NEGATIVE, NO_DIGIT] = [0x2d, 0x30, 0x10, 0xff];
const DATE_DIGITS: Record<string, number> = { date: 8, time: 6, timestamp: 14 };
/** Controls in a text column mostly mean that a number lies there. */
const NO_TEXT = /[^\P{Cc}\t\r\n]/u;

/** The number that is being read, a digit in each byte. */
const digits = new Uint8Array(2 ** 17);

function numberWriter({ type, scale = 0, impliedDecimals, decimalMark = ".", format }: Column) {
  const decimals = impliedDecimals ? scale : 0;
  const mark = decimalMark.charCodeAt(0);
  // A date keeps the zeros that its format has room for.
  const least = Math.min((isEpoch(format) ? 1 : (format?.length ?? DATE_DIGITS[type])) ?? decimals + 1, 40);
  return (count: number, negative: boolean, output: Buffer, size: number): number => {
    let at = 0;
    while (at < count && digits[at] === 0) at++;
    if (negative && at < count) output[size++] = MINUS;
    for (at = Math.min(at, count - least); at < count; at++) {
      if (at === count - decimals) output[size++] = mark;
      output[size++] = at < 0 ? ZERO : ZERO + digits[at]!;
    }
    return size;
  };
}

/** Spaces and low values pad a field, and one that holds only those has no value. */
function filledEnd(record: Buffer, from: number, to: number, space: number): number {
  while (to > from && (record[to - 1] === space || record[to - 1] === 0)) to--;
  return to;
}

const isAll = (record: Buffer, from: number, to: number, byte: number): boolean =>
  record.subarray(from, to).every((each) => each === byte);

const spaceOf = ({ bytes }: CodePage): number => bytes[0x20]!;

/** For bytes that are no number. The column's rules refuse their hex, unless the spec gives it a meaning. */
function putUnread(record: Buffer, from: number, to: number, page: CodePage, output: Buffer, size: number): number {
  if (isAll(record, from, to, spaceOf(page)) || isAll(record, from, to, 0)) return size;
  return size + output.write(hexText(record.subarray(from, to)), size);
}

function packedWriter(column: Column, from: number, to: number, page: CodePage): FieldWriter {
  const putNumber = numberWriter(column);
  return (record, output, size) => {
    let count = 0;
    let isValid = true;
    for (let at = from; at < to; at++) {
      const high = (digits[count++] = record[at]! >> 4);
      const low = (digits[count++] = record[at]! & 0x0f);
      if (high > 9 || low > 9 !== (at === to - 1)) isValid = false;
    }
    const sign = digits[--count];
    if (isValid) return putNumber(count, sign === 0x0d || sign === 0x0b, output, size);
    return putUnread(record, from, to, page, output, size);
  };
}

function binaryWriter(column: Column, from: number, to: number): FieldWriter {
  const putNumber = numberWriter(column);
  return (record, output, size) => {
    const value = to - from <= 6 ? record.readIntBE(from, to - from) : wideValue(record, from, to);
    const text = String(value < 0 ? -value : value);
    for (let at = 0; at < text.length; at++) digits[at] = text.charCodeAt(at) - ZERO;
    return putNumber(text.length, value < 0, output, size);
  };
}

function wideValue(record: Buffer, from: number, to: number): number | bigint {
  const [high, low] = [record.readIntBE(from, to - from - 4), record.readUInt32BE(to - 4)];
  return Math.abs(high) < 2 ** 20 ? high * 2 ** 32 + low : (BigInt(high) << 32n) + BigInt(low);
}

function zonedWriter(column: Column, from: number, to: number, page: CodePage): FieldWriter {
  const putNumber = numberWriter(column);
  const plain = Uint8Array.from(page.characters, (character) => (/\d/.test(character) ? Number(character) : NO_DIGIT));
  const signed = plain.map((digit, byte) => {
    // In EBCDIC the upper half of the byte is the sign, whatever character the code page has there.
    if (page.isEbcdic && (byte >> 5 !== 0b110 || (byte & 0x0f) > 9)) return digit;
    if (page.isEbcdic) return (byte & 0x0f) | (byte >= 0xd0 ? NEGATIVE : 0);
    const punched = OVERPUNCHED.get(page.characters[byte]!);
    return punched ? punched.digit | (punched.negative ? NEGATIVE : 0) : digit;
  });
  return (record, output, size) => {
    let count = 0;
    let last = signed[record[to - 1]!]!;
    for (let at = from; at < to - 1; at++) if ((digits[count++] = plain[record[at]!]!) === NO_DIGIT) last = NO_DIGIT;
    digits[count++] = last & 0x0f;
    if (last !== NO_DIGIT) return putNumber(count, last >= NEGATIVE, output, size);
    // A leading or separate sign, or spaces for zeros.
    const text = page.decode(record.subarray(from, to)).replace(/^ +/, "");
    const isNumber = unpunched(text) !== null && !(page.isEbcdic && /[p-y]/.test(text));
    return isNumber ? size + output.write(text, size) : putUnread(record, from, to, page, output, size);
  };
}

function textWriter(from: number, to: number, page: CodePage, encoding: string): FieldWriter {
  const space = spaceOf(page);
  const ascii = Uint8Array.from(page.characters, (each) => (/[ !#-{}~]/.test(each) ? each.charCodeAt(0) : 0));
  function putDecoded(bytes: Buffer, output: Buffer, size: number): number {
    const text = page.decode(bytes).replace(/^[ \t]+|[ \t]+$/g, "");
    if (NO_TEXT.test(text) || (isUtf8Name(encoding) ? !isUtf8(bytes) : text.includes("\ufffd"))) return NOT_TEXT;
    return size + output.write(/["|\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text, size);
  }
  return (record, output, start) => {
    const end = filledEnd(record, from, to, space);
    let size = start;
    for (let at = from; at < end; at++)
      if ((output[size++] = ascii[record[at]!]!) === 0) return putDecoded(record.subarray(from, end), output, start);
    return size;
  };
}

/** A field is in quotes where delimited text would need them. */
export function fieldWriter(column: Column, encoding: string): FieldWriter {
  const page = codePageOf(encoding);
  const from = column.position!.start - 1;
  const to = from + column.position!.width;
  if (!column.stored) return textWriter(from, to, page, encoding);
  return { packed: packedWriter, binary: binaryWriter, zoned: zonedWriter }[column.stored](column, from, to, page);
}

/** Gives the values in the line that stands for a record. Bytes that are no text come out as hex. */
export function recordCutter(columns: Column[], encoding: string): (line: string) => string[] {
  const page = codePageOf(encoding);
  const writers = columns.map((column) => fieldWriter(column, encoding));
  const widest = Math.max(0, ...columns.map(({ position }) => position!.width));
  const output = Buffer.alloc(MOST_PER_BYTE * widest + MOST_ADDED);
  return (line) => {
    const record = bytesOfLine(line, page);
    return columns.map(({ position }, index) => {
      const size = writers[index]!(record, output, 0);
      if (size === NOT_TEXT) return hexText(record.subarray(position!.start - 1).subarray(0, position!.width));
      const isQuoted = size > 0 && output[0] === PLAIN_QUOTE;
      return isQuoted
        ? output.toString("utf8", 1, size - 1).replaceAll('""', '"')
        : output.toString("utf8", 0, size).trim();
    });
  };
}

/** Gives one column's field as a batch has it. Bytes that are no text give a NUL, which no text may hold. */
export function fieldCutter(column: Column, encoding: string): (line: string) => Buffer {
  const write = fieldWriter(column, encoding);
  const output = Buffer.alloc(MOST_PER_BYTE * column.position!.width + MOST_ADDED);
  return (line) => {
    const size = write(bytesOfLine(line, codePageOf(encoding)), output, 0);
    return size === NOT_TEXT ? Buffer.alloc(1) : Buffer.from(output.subarray(0, size));
  };
}
