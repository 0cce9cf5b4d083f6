// Blocks of rows as batches of records, without the rows whose text no database would take.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { type Problem, problem } from "../../values/problem.js";
import type { Header, RecordBatch } from "../extract.js";
import { MOST_MALFORMED, textFlaw } from "../text/batcher.js";
import { recordDetails } from "../text/fields.js";
import { columnInWords } from "./faults.js";
import type { Block } from "./rows.js";
import { QUOTE } from "./text-sink.js";

/** Every row of a block. A row's line is its number. */
export function batchOf({ bytes, bounds, first, rows }: Block): RecordBatch {
  const lines = new Int32Array(rows);
  for (let row = 0; row < rows; row++) lines[row] = first + row;
  return { bytes, bounds, lines, width: bounds.length / rows - 1, quote: QUOTE, malformed: [] };
}

/** `described` is how many of the rows that are left out are worth describing in full. */
export function createBatcher(spec: EntitySpec, header: Header, described: number) {
  const stride = header.names.length + 1;
  let made = 0;

  function problemOf({ bytes, bounds }: Block, batch: RecordBatch, row: number): Problem | null {
    const flawOf = (from: number, to: number) =>
      textFlaw(bytes.subarray(bounds[row * stride + from]! + 1, bounds[row * stride + to]));
    if (!flawOf(0, stride - 1)) return null;
    const field = header.names.findIndex((_, at) => flawOf(at, at + 1));
    const cause = flawOf(field, field + 1) === "NUL" ? "NUL" : "not utf-8";
    const details = {
      line: batch.lines[row]!,
      column: spec.columns[header.fieldOf.indexOf(field)]?.name ?? null,
      cause,
    };
    if (made++ >= described) return problem("encoding", cause, details);
    const finding = cause === "NUL" ? "a NUL character, which no text may" : "bytes that are not UTF-8 text";
    const message = `The value of ${columnInWords(header.names[field]!)} holds ${finding}. Have it corrected or, if it is binary, sent as hex.`;
    return problem("encoding", message, { ...details, ...recordDetails(batch, row) });
  }

  return function* (blocks: Iterable<Block>): Generator<RecordBatch> {
    for (const block of blocks) {
      const batch = batchOf(block);
      if (!textFlaw(block.bytes)) {
        yield batch;
        continue;
      }
      for (let start = 0; start < block.rows; start += MOST_MALFORMED) {
        const rows = Array.from(batch.lines.subarray(start, start + MOST_MALFORMED), (_, at) => start + at);
        const problems = rows.map((row) => problemOf(block, batch, row));
        const kept = rows.filter((_, at) => problems[at] === null);
        yield {
          ...batch,
          lines: Int32Array.from(kept, (row) => batch.lines[row]!),
          bounds: Int32Array.from(kept.flatMap((row) => [...block.bounds.subarray(row * stride, (row + 1) * stride)])),
          malformed: problems.filter((found) => found !== null),
        };
      }
    }
  };
}
