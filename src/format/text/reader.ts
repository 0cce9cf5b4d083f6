// Reads lines of text as records: finds the column names, takes off the trailers, and counts what lies between.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { characterCount } from "../../values/text.js";
import type { Content } from "../bytes/content.js";
import type { Extract, RecordBatch } from "../extract.js";
import { type Observed, isCountOf } from "../proof/ending.js";
import { countRecords } from "../proof/tally.js";
import { readTrailers, summedColumns } from "../proof/trailers.js";
import type { ReadRequest, RecordReader, SplitLine } from "../record-format.js";
import type { BatchOptions } from "./batcher.js";
import { openBody } from "./body.js";
import { endOf, isBlank, tokenField, tokenFields, tokenText, widthOf } from "./fields.js";
import { cutLine, recordLength } from "./fixed-width.js";
import type { Layout } from "./top-rows.js";
import { lastRecords } from "./token-stream.js";
import { NONE, type Tokens } from "./tokenizer.js";

/** Takes the trailers off the last piece. A file that a manifest line counts exactly, as an exported one, has none. */
function takeTrailers(piece: Tokens, extract: Extract, layout: Layout, observed: Observed): void {
  const { manifest, spec } = extract;
  const patterns = spec.manifest?.trailer ?? [];
  if (patterns.length === 0) return;
  const withThem = { ...observed };
  countRecords(withThem, piece, layout);
  if (manifest.line !== null && isCountOf(withThem, manifest.count!, extract)) return;

  const trailers = readTrailers(piece, patterns, layout.dialect.delimiter);
  if ("code" in trailers) return void (observed.noTrailer = trailers);
  piece.count = trailers.first;
  observed.hasTrailer = true;
  observed.counts.push(...trailers.counts);
  observed.totals.push(...trailers.totals);
}

export function lastRecordOf(
  piece: Tokens,
  { dialect, fixedWidth, paddedWidth }: Layout,
  spec: EntitySpec,
): SplitLine | null {
  const [record] = lastRecords(piece, 1, dialect.delimiter);
  if (record === undefined) return null;
  const text = tokenText(piece, record);
  const fields = fixedWidth ? cutLine(text, spec.columns) : tokenFields(piece, record, dialect.quote, paddedWidth);
  return { line: piece.lines[record]!, text, fields };
}

/** For the last piece. A closing quote, the separator that ends every record, or a full fixed width ends a value. */
function endsInOpenValue(
  piece: Tokens,
  { dialect, fixedWidth, header, paddedWidth }: Layout,
  spec: EntitySpec,
): boolean {
  const record = piece.count - 1;
  if (record < 0 || endOf(piece, record) < piece.bytes.length || isBlank(piece, record, dialect.delimiter))
    return false;
  if (fixedWidth) return characterCount(tokenText(piece, record)) < recordLength(spec);
  const width = widthOf(piece, record);
  if (width === paddedWidth && width > (header?.names.length ?? width)) return false;
  const isQuoted = piece.plain
    ? piece.bytes.at(-1) === dialect.quote
    : tokenField(piece, record, width - 1, dialect.quote) !== tokenField(piece, record, width - 1, NONE);
  return !isQuoted || piece.faults.get(record)?.kind === "unclosed";
}

export async function openTextReader(
  content: Content,
  { extract, opening, limits, described, observed, onBytes }: ReadRequest,
  createBatcher: (options: BatchOptions) => (tokens: Tokens) => Iterable<RecordBatch>,
): Promise<RecordReader> {
  const { manifest, spec } = extract;
  const hasLoadedBefore = extract.hasLoadedBefore ?? false;
  const body = await openBody(content, { ...opening, spec, date: manifest.date, limits, onBytes, hasLoadedBefore });
  const { layout } = body;
  const { header, problems } = layout;
  const batchesOf = header && createBatcher({ spec, layout, header, encoding: opening.encoding.name, described });
  observed.titles = layout.titles ?? 0;
  observed.nameRows = body.nameRows;
  let isOpen = false;

  async function* pieces(): AsyncGenerator<Iterable<RecordBatch>> {
    for await (const piece of body.pieces) {
      if (piece.last) {
        takeTrailers(piece, extract, layout, observed);
        isOpen = endsInOpenValue(piece, layout, spec) && !body.endsInCtrlZ();
      }
      countRecords(observed, piece, layout);
      observed.lastRecord = lastRecordOf(piece, layout, spec) ?? observed.lastRecord;
      yield batchesOf?.(piece) ?? [];
    }
  }

  return {
    header,
    problems,
    wideTitles: layout.wideTitles ?? [],
    summed: summedColumns(spec.manifest?.trailer ?? []),
    pieces: pieces(),
    skipRest: body.skipRest,
    endsInLineBreak: body.endsInLineBreak,
    endsInOpenValue: () => isOpen,
  };
}
