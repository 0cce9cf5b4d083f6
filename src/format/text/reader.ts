// Reads lines of text as records: finds the column names, takes off the trailers, and counts what lies between.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { placeholdersIn } from "../../spec/line-pattern.js";
import { characterCount } from "../../values/text.js";
import type { Content } from "../bytes/content.js";
import type { Extract, RecordBatch, SplitLine } from "../extract.js";
import { recordCutter } from "../mainframe/fields.js";
import { type Observed, isCountOf } from "../proof/ending.js";
import type { Stated } from "../proof/stated-lines.js";
import { countRecords } from "../proof/tally.js";
import type { ReadRequest, RecordReader } from "../record-format.js";
import type { BatchOptions } from "./batcher.js";
import type { Body } from "./body.js";
import { openExtractBody } from "./extract-body.js";
import { endOf, isBlank, tokenField, tokenFields, tokenText, widthOf } from "./fields.js";
import { cutLine, recordLength } from "./fixed-width.js";
import { headerWithGroups, withGroupFields, withoutGroups } from "./groups.js";
import type { Layout } from "./top-rows.js";
import { lastRecords } from "./token-stream.js";
import { NONE, type Tokens } from "./tokenizer.js";

function observe(observed: Observed, { counts, totals, labels }: Stated): void {
  observed.counts.push(...counts);
  observed.totals.push(...totals);
  observed.labels.push(...labels);
}

/** Takes the trailers off the last piece. A file that a manifest line counts exactly, as an exported one, needs none. */
function takeTrailers(piece: Tokens, extract: Extract, body: Body, observed: Observed): void {
  const { manifest, spec } = extract;
  if (!spec.manifest?.trailer.length) return;
  const withThem = { ...observed };
  countRecords(withThem, piece, body.layout);
  const isExact = manifest.line !== null && isCountOf(withThem, manifest.count!, extract);
  // A filter may have left the trailers out of that count already.
  if (isExact && !body.filter) return;

  const trailers = body.cutTrailers(piece);
  if ("code" in trailers) return void (observed.noTrailer = isExact ? null : trailers);
  observed.hasTrailer = true;
  observe(observed, trailers);
}

export function lastRecordOf(
  piece: Tokens,
  { dialect, fixedWidth, byteRecords, paddedWidth }: Layout,
  spec: EntitySpec,
): SplitLine | null {
  const [record] = lastRecords(piece, 1, dialect.delimiter);
  if (record === undefined) return null;
  const text = tokenText(piece, record);
  const { columns } = withoutGroups(spec);
  const cut = byteRecords ? recordCutter(columns, spec.encoding) : (line: string) => cutLine(line, columns);
  const fields = fixedWidth ? cut(text) : tokenFields(piece, record, dialect.quote, paddedWidth);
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
  const body = await openExtractBody(content, extract, opening, { limits, onBytes });
  const { layout, headerLines, filter } = body;
  const spec = filter ? withoutGroups(extract.spec) : extract.spec;
  const hasGroups = spec.columns.length < extract.spec.columns.length;
  const { header } = layout;
  const problems = [...layout.problems];
  if (headerLines && !("code" in headerLines)) observe(observed, headerLines);
  else if (headerLines && extract.manifest.line === null && !extract.file.mend?.copy) problems.unshift(headerLines);
  const batchesOf = header && createBatcher({ spec, layout, header, encoding: opening.encoding.name, described });
  observed.titles = layout.titles ?? 0;
  observed.nameRows = body.nameRows;
  let isOpen = false;

  function* groupedBatchesOf(piece: Tokens): Generator<RecordBatch> {
    for (const batch of batchesOf?.(piece) ?? []) yield* withGroupFields(batch, filter!.groups(), layout);
  }

  async function* pieces(): AsyncGenerator<Iterable<RecordBatch>> {
    for await (const piece of body.pieces) {
      if (piece.last) {
        takeTrailers(piece, extract, body, observed);
        isOpen = endsInOpenValue(piece, layout, spec) && !body.endsInCtrlZ();
      }
      countRecords(observed, piece, layout);
      observed.lastRecord = lastRecordOf(piece, layout, spec) ?? observed.lastRecord;
      yield hasGroups ? groupedBatchesOf(piece) : (batchesOf?.(piece) ?? []);
    }
    if (!filter) return;
    observed.strayLines = filter.problems();
    for (const stated of observed.counts) stated.count = filter.rowsIn(stated, observed.records);
  }

  return {
    header: header && hasGroups ? headerWithGroups(header, extract.spec) : header,
    problems,
    wideTitles: layout.wideTitles ?? [],
    summed: placeholdersIn(extract.spec, "sum").map(({ column }) => column),
    pieces: pieces(),
    skipRest: body.skipRest,
    endsInLineBreak: body.endsInLineBreak,
    endsInOpenValue: () => isOpen,
  };
}
