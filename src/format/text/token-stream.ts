// Tokenizes a stream of UTF-8 chunks, wherever they happen to end.
import { type Arena, newArena, takeBytes } from "../../values/arena.js";
import { problem } from "../../values/problem.js";
import { quoteAdvice } from "../escaped/advice.js";
import { Unreadable, overLimit, sizeText } from "../unreadable.js";
import { blankOpenComments } from "./comment-quotes.js";
import { endOf, isBlank, startOf, withoutFinalCtrlZ } from "./fields.js";
import { CR, type Dialect, LF, type QuoteFault, type Tokens, tokenize } from "./tokenizer.js";

/** Line numbers are 32-bit. */
export const MOST_LINES = 2_000_000_000;
export const tooManyLines = (): Unreadable =>
  new Unreadable(problem("limit", "The file has more than two billion lines. Have it sent in parts."));

export interface StreamOptions {
  dialect: Dialect;
  firstLine: number;
  recordBytes: number;
  /** How many of the file's last records are kept for the last piece, because they may be trailers. */
  keepBack: number;
  /** Picks the first record to keep, where that is not simply the first of those. */
  keepFrom?(piece: Tokens): number | undefined;
  /** Tells the lines on which a quote opens nothing. */
  isComment?(text: string): boolean;
  /** Whether a line break within a value leaves the line number as it is, as in a workbook's rows. */
  linePerRecord?: boolean;
}

function joined(arena: Arena, first: Buffer, second: Buffer): Buffer {
  arena.used = 0;
  const bytes = takeBytes(arena, first.length + second.length);
  first.copy(bytes);
  second.copy(bytes, first.length);
  return bytes;
}

function tooLong(record: Buffer, line: number, fault: QuoteFault | undefined, options: StreamOptions): Unreadable {
  const { dialect, recordBytes: most } = options;
  const finding = fault
    ? `The quote that opens on line ${fault.line} runs on for more than ${sizeText(most)}. ${quoteAdvice(record, dialect)}`
    : `The record is longer than ${sizeText(most)}${record.includes(LF) || record.includes(CR) ? "." : ', with no line break. Records of a fixed length that have none need "recordLength" in the spec.'}`;
  // A share may give a file its full size at once, and fill it in later.
  const cutShort = record.at(-1) === 0 ? "it has a stretch that is not written yet" : null;
  return new Unreadable(overLimit(finding, "recordBytes", line).problem, cutShort);
}

function checkLengths(tokens: Tokens, options: StreamOptions): void {
  const most = options.recordBytes;
  const { bytes, count, end, lines, faults } = tokens;
  if (bytes.length <= most) return;
  for (let record = 0; record < count; record++) {
    const start = startOf(tokens, record);
    const length = endOf(tokens, record) - start;
    if (length > most)
      throw tooLong(bytes.subarray(start, start + length), lines[record]!, faults.get(record), options);
  }
  // What is not whole yet may still end in a CR or a Ctrl-Z, which are no part of it.
  if (bytes.length - end > most + 1) throw tooLong(bytes.subarray(end), lines[count]!, faults.get(count), options);
}

/** The last `wanted` records, as far as there are so many. */
export function lastRecords(tokens: Tokens, wanted: number, delimiter: number): number[] {
  const records: number[] = [];
  for (let record = tokens.count - 1; record >= 0 && records.length < wanted; record--) {
    if (!isBlank(tokens, record, delimiter)) records.unshift(record);
  }
  return records;
}

/** Each piece is good until the next is asked for. Throws `Unreadable` at a record that is too long. */
export async function* tokenStream(chunks: AsyncIterable<Buffer>, options: StreamOptions): AsyncGenerator<Tokens> {
  const { dialect, recordBytes, keepBack, keepFrom, isComment } = options;
  const arena = newArena();
  let line = options.firstLine;
  let rest: Buffer = Buffer.alloc(0);
  const read = (bytes: Buffer, last: boolean): Tokens => {
    let tokens = tokenize(bytes, dialect, line, last, bytes.length, arena);
    if (isComment && !options.linePerRecord && blankOpenComments(tokens, dialect, isComment))
      tokens = tokenize(bytes, dialect, line, last, bytes.length, arena);
    if (options.linePerRecord) tokens.lines = tokens.lines.map((_, record) => line + record);
    checkLengths(tokens, options);
    return tokens;
  };

  for await (const chunk of chunks) {
    const piece = read(joined(arena, rest, chunk), false);
    const kept = keepFrom ? keepFrom(piece) : lastRecords(piece, keepBack, dialect.delimiter)[0];
    if (kept !== undefined) {
      piece.end = startOf(piece, kept);
      piece.count = kept;
    }
    line = piece.lines[piece.count]!;
    if (line > MOST_LINES) throw tooManyLines();
    rest = Buffer.from(piece.bytes.subarray(piece.end));
    if (rest.length > (keepBack + 2) * Math.max(recordBytes, 2 ** 20)) {
      throw overLimit(`More than ${sizeText(recordBytes)} of blank lines follow this record.`, "recordBytes", line);
    }
    if (piece.count > 0) yield piece;
  }
  yield read(joined(arena, withoutFinalCtrlZ(rest), Buffer.alloc(0)), true);
}
