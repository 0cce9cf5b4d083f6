// Delimited text, written straight into bytes. These methods run for every cell, so they make no string.
import type { Limits } from "../../spec/limits.js";
import { viewOf } from "../../values/packed-rows.js";
import { overLimit, sizeText, type Unreadable } from "../unreadable.js";

export const QUOTE = 0x22;
const [TAB, LF, CR, SPACE, ZERO, POINT] = [0x09, 0x0a, 0x0d, 0x20, 0x30, 0x2e];
/** More than any number, date or timestamp takes. */
const CELL_BYTES = 256;

export const tooLongRow = ({ recordBytes }: Limits): Unreadable =>
  overLimit(`A row is longer than ${sizeText(recordBytes)}.`, "recordBytes");

export class TextSink {
  bytes = Buffer.allocUnsafe(2 ** 16);
  view = viewOf(this.bytes);
  at = 0;
  readonly delimiter: number;
  readonly limits: Limits;

  constructor(delimiter: string, limits: Limits) {
    this.delimiter = delimiter.charCodeAt(0);
    this.limits = limits;
  }

  /** Comes before each cell. Only text has to state its size. */
  reserve(size = 0): void {
    if (this.at + size + CELL_BYTES <= this.bytes.length) return;
    const bytes = Buffer.allocUnsafe(2 * (this.at + size + CELL_BYTES));
    this.bytes.copy(bytes, 0, 0, this.at);
    [this.bytes, this.view] = [bytes, viewOf(bytes)];
  }

  byte(byte: number): void {
    this.bytes[this.at++] = byte;
  }

  ascii(text: string): void {
    this.reserve(text.length);
    const { bytes, at } = this;
    for (let i = 0; i < text.length; i++) bytes[at + i] = text.charCodeAt(i);
    this.at += text.length;
  }

  /** A safe integer that is not negative, with zeros before it up to `least` digits. */
  digits(number: number, least: number): void {
    if (number >= 2 ** 31) {
      const low = number % 1e9;
      this.digits((number - low) / 1e9, least - 9);
      return this.digits(low, 9);
    }
    let count = 1;
    for (let power = 10; power <= number; power *= 10) count++;
    const { bytes, at: start } = this;
    this.at += Math.max(count, least);
    for (let at = this.at - 1, rest = number | 0; at >= start; at--) {
      const higher = (rest / 10) | 0;
      bytes[at] = ZERO + rest - 10 * higher;
      rest = higher;
    }
  }

  twoDigitsAfter(byte: number, number: number): void {
    const { bytes, at } = this;
    const tens = (number / 10) | 0;
    bytes[at] = byte;
    bytes[at + 1] = ZERO + tens;
    bytes[at + 2] = ZERO + number - 10 * tens;
    this.at += 3;
  }

  /** A safe integer, with a point before its last `scale` digits. */
  scaled(units: number, scale: number): void {
    if (units < 0) this.byte(0x2d);
    this.digits(Math.abs(units), scale + 1);
    if (scale === 0) return;
    const { bytes } = this;
    const point = this.at - scale;
    for (let at = this.at++; at > point; at--) bytes[at] = bytes[at - 1]!;
    bytes[point] = POINT;
  }

  /** In quotes if a reader would otherwise split or trim it. */
  text(view: DataView, start: number, end: number): void {
    if (end > view.byteLength) throw new RangeError();
    if (end - start > this.limits.recordBytes) throw tooLongRow(this.limits);
    if (end <= start) return;
    this.reserve(2 * (end - start));
    const { bytes, delimiter } = this;
    let { at } = this;
    let isPlain = view.getUint8(start) > SPACE && view.getUint8(end - 1) > SPACE;
    for (let from = start; isPlain && from < end; from++) {
      const byte = (bytes[at++] = view.getUint8(from));
      if (byte === delimiter || (byte <= QUOTE && (byte === QUOTE || byte === LF || byte === CR || byte === TAB)))
        isPlain = false;
    }
    if (!isPlain) {
      bytes[(at = this.at)] = QUOTE;
      for (let from = start; from < end; from++) if ((bytes[++at] = view.getUint8(from)) === QUOTE) bytes[++at] = QUOTE;
      bytes[++at] = QUOTE;
      at++;
    }
    this.at = at;
  }
}
