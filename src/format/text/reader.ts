// Reads lines of text as records: finds the column names, takes off the trailers, and counts what lies between.
import type { Content } from "../bytes/content.js";
import type { Extract, RecordBatch } from "../extract.js";
import type { Observed } from "../proof/ending.js";
import { countRecords } from "../proof/tally.js";
import { readTrailers, summedColumns } from "../proof/trailers.js";
import type { ReadRequest, RecordReader } from "../record-format.js";
import type { BatchOptions } from "./batcher.js";
import { openBody } from "./body.js";
import type { Layout } from "./layout.js";
import type { Tokens } from "./tokenizer.js";

/** Takes the trailers off the last piece. A file that a manifest line counts exactly, as an exported one, has none. */
function takeTrailers(piece: Tokens, { manifest, spec }: Extract, layout: Layout, observed: Observed): void {
  const patterns = spec.manifest?.trailer ?? [];
  if (patterns.length === 0) return;
  const withThem = { ...observed };
  countRecords(withThem, piece, layout);
  if (manifest.line !== null && withThem.records === manifest.count) return;

  const trailers = readTrailers(piece, patterns, layout.dialect.delimiter);
  if ("code" in trailers) return void (observed.noTrailer = trailers);
  piece.count = trailers.first;
  observed.counts.push(...trailers.counts);
  observed.totals.push(...trailers.totals);
}

export async function openTextReader(
  content: Content,
  { extract, opening, limits, described, observed, onBytes }: ReadRequest,
  createBatcher: (options: BatchOptions) => (tokens: Tokens) => Iterable<RecordBatch>,
): Promise<RecordReader> {
  const { manifest, spec } = extract;
  const body = await openBody(content, { ...opening, spec, date: manifest.date, limits, onBytes });
  const { layout } = body;
  const { header, problems } = layout;
  const batchesOf = header && createBatcher({ spec, layout, header, encoding: opening.encoding.name, described });
  observed.titles = layout.titles ?? 0;

  async function* pieces(): AsyncGenerator<Iterable<RecordBatch>> {
    for await (const piece of body.pieces) {
      if (piece.last) takeTrailers(piece, extract, layout, observed);
      countRecords(observed, piece, layout);
      yield batchesOf?.(piece) ?? [];
    }
  }

  return {
    header,
    problems,
    summed: summedColumns(spec.manifest?.trailer ?? []),
    pieces: pieces(),
    skipRest: body.skipRest,
    endsInLineBreak: body.endsInLineBreak,
  };
}
