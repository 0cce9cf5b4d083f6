// A file's rows as lines of delimited text, with the bounds of their fields.
import type { Limits } from "../../spec/limits.js";
import { overLimit, sizeText, Unreadable } from "../unreadable.js";
import { columnInWords, damaged, tooLarge } from "./faults.js";
import type { Footer, RowGroup } from "./footer.js";
import { type Field, type GroupCells, openRowGroup } from "./row-group.js";
import type { Source } from "./source.js";
import { TextSink, tooLongRow } from "./text-sink.js";

const BLOCK_BYTES = 2 ** 18;
const BLOCK_BOUNDS = 2 ** 17;
/** Reading does not wait for the disk, so others get a turn after this many rows. */
const PIECE_ROWS = 2 ** 15;
/** A row's number has 32 bits. */
const MOST_ROWS = 2 ** 31 - 1;
/** Parquet packs repeated values far better than a zip does. */
const ALWAYS_UNPACKED_BYTES = 2 ** 30;
const LF = 0x0a;

/** Good until the next is asked for. `bounds` are as in a `RecordBatch`. */
export interface Block {
  bytes: Buffer;
  bounds: Int32Array;
  /** The number of its first row, counted from 1. */
  first: number;
  rows: number;
}

/** Its rows are decoded only if its blocks are asked for. After one is passed over, the rest must be too. */
export interface Piece {
  rows: number;
  blocks: Iterable<Block>;
}

function sizeChecker({ size }: Source, limits: Limits): (bytes: number) => void {
  return (bytes) => {
    if (bytes > limits.fileBytes)
      throw overLimit(`The file's values come to more than ${sizeText(limits.fileBytes)}.`, "fileBytes");
    if (bytes > Math.max(size * limits.unpackRatio, ALWAYS_UNPACKED_BYTES))
      throw overLimit(`The file's values come to more than ${limits.unpackRatio} times its size.`, "unpackRatio");
  };
}

/** Fills the sink with up to `most` rows, and returns how many. This is the hot loop. */
function writeRows(
  { cells }: GroupCells,
  fields: Field[],
  sink: TextSink,
  bounds: Int32Array,
  first: number,
  most: number,
) {
  const { delimiter, limits } = sink;
  let [row, field, bound] = [0, 0, 0];
  sink.at = 0;
  try {
    for (; row < most && sink.at < BLOCK_BYTES; row++) {
      const start = sink.at;
      bounds[bound++] = start - 1;
      for (field = 0; field < cells.length; field++) {
        sink.reserve();
        cells[field]!(sink);
        if (sink.at - start > limits.recordBytes) throw tooLongRow(limits);
        bounds[bound++] = sink.at;
        sink.byte(delimiter);
      }
      sink.bytes[sink.at - 1] = LF;
    }
  } catch (error) {
    if (error instanceof Unreadable && error.problem.code === "limit") error.problem.line = first + row;
    throw damaged(columnInWords(fields[field]!.column.name), error, first + row);
  }
  return row;
}

/** Throws `Unreadable`. */
export function* piecesOf(
  source: Source,
  footer: Footer,
  fields: Field[],
  delimiter: string,
  limits: Limits,
): Generator<Piece> {
  const sink = new TextSink(delimiter, limits);
  const stride = fields.length + 1;
  const blockRows = Math.ceil(BLOCK_BOUNDS / stride);
  const bounds = new Int32Array(blockRows * stride);
  const checkSize = sizeChecker(source, limits);
  let open = null as GroupCells | null;
  let [counted, written] = [0, 0];

  function* blocksOf(group: RowGroup, first: number, stop: number): Generator<Block> {
    open ??= openRowGroup(source, group, fields, sink, checkSize);
    while (first < stop) {
      const rows = writeRows(open, fields, sink, bounds, first, Math.min(stop - first, blockRows));
      checkSize((written += sink.at));
      yield { bytes: sink.bytes.subarray(0, sink.at), bounds: bounds.subarray(0, rows * stride), first, rows };
      first += rows;
    }
  }

  for (const group of footer.rowGroups()) {
    const end = counted + group.rows;
    if (end > MOST_ROWS) throw tooLarge("the table", `${MOST_ROWS} rows`, "as several files");
    // A cell takes a byte at least.
    checkSize(end * fields.length);
    try {
      for (let rows; (rows = Math.min(PIECE_ROWS, end - counted)) > 0; counted += rows)
        yield { rows, blocks: blocksOf(group, counted + 1, counted + 1 + rows) };
    } finally {
      open?.close();
      open = null;
    }
  }
  if (counted !== footer.count)
    throw damaged("its footer", new Error(`it counts ${footer.count} rows, but lists ${counted}`));
}
