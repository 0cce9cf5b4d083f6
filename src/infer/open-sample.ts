// Opens a sample file, and reads its records as text.
import { isUtf8 } from "node:buffer";
import { type Content, openHead, openMember, readHead, rejoined, withContent } from "../format/bytes/content.js";
import { encodingOf } from "../format/bytes/encoding.js";
import { escapingOf } from "../format/escaped/dialect.js";
import { asRecordLines } from "../format/mainframe/record-lines.js";
import { findManifest, parseManifest } from "../format/manifest.js";
import { markupOf } from "../format/markup.js";
import { isParquet } from "../format/parquet/signature.js";
import { watchForUtf8 } from "../format/proof/code-page.js";
import { dialectOf, isBlank, tokenFields, tokenText } from "../format/text/fields.js";
import { type NameRows, nameRowSkipper } from "../format/text/name-rows.js";
import { lastRecords, tokenStream } from "../format/text/token-stream.js";
import type { Dialect, Tokens } from "../format/text/tokenizer.js";
import { foreignKind, nulAdvice, Unreadable } from "../format/unreadable.js";
import { DEFAULT_LIMITS } from "../spec/limits.js";
import { UsageError } from "../values/errors.js";
import { textSlicer } from "../values/text.js";
import { type Escapes, escapesIn } from "./escapes.js";
import { fixedLayoutOf, fixedShape } from "./fixed/layout.js";
import { recordSplitter } from "./fixed/records.js";
import { filterFor, lineTypesIn } from "./line-types.js";
import { sampleFilter } from "./sample-filter.js";
import type { Sample, SampleOptions, SampleRecord } from "./sample.js";
import { filledCount, shapeOf } from "./shape.js";

const RECORDS_ADVICE = "Ask for it again. If it holds packed numbers, add its --record-length.";
const MOST_TRAILERS = 4;
const limits = DEFAULT_LIMITS;

export const ENCODING_ADVICE = "Say which encoding it has, as in --encoding windows-1252 (Western European Windows).";

/** Where a sample's body starts, below its manifest line if it has one. */
export async function sampleOpening(content: Content, options: SampleOptions) {
  const encoding = await encodingOf(content.head, (!content.workbook && options.encoding) || "utf-8");
  const found = findManifest(content.head, encoding, () => false);
  const parsed = found && parseManifest(found.fields, found.line);
  // A data row can look like a manifest, but not like one with a hash, and it lies below the column names.
  return parsed?.problems.length === 0 && (parsed.manifest.hash || found!.line === 1)
    ? { encoding, start: found!.bodyStart, firstLine: found!.line + 1, manifest: parsed.manifest }
    : { encoding, start: encoding.mark.length, firstLine: 1, manifest: null };
}

/** Null for a sample that is neither JSON nor XML. */
export function documentSample(path: string, options: SampleOptions) {
  const opening = options.member === undefined ? openHead(path, limits) : openMember(path, limits, options.member);
  return withContent(opening, async (content) => {
    const { start, manifest } = await sampleOpening(content, options);
    const format = content.workbook ? null : markupOf(content.head.subarray(start));
    return format === "json" || format === "xml" ? { format, manifest } : null;
  });
}

export async function withSample<Result>(
  path: string,
  options: SampleOptions,
  use: (sample: Sample) => Promise<Result>,
): Promise<Result> {
  return withContent(openMember(path, limits, options.member), async (content) => {
    if (isParquet(content.head)) return (await import("./parquet-sample.js")).withParquetSample(content, path, use);
    const refuse = (message: string) => new UsageError(`${path}: ${content.fault()?.message ?? message}`);
    const foreign = foreignKind(content.head);
    if (foreign) throw refuse(foreign);
    const { encoding, start, firstLine, manifest } = await sampleOpening(content, options);
    const utf8 = options.recordLength ? null : watchForUtf8(encoding, firstLine);
    async function* bytes(): AsyncGenerator<Buffer> {
      for await (const chunk of content.from(start)) {
        utf8?.add(chunk);
        yield chunk;
      }
    }
    const { fixed, recordLength } = options;
    const decoder = recordLength ? asRecordLines(encoding, encoding.name, recordLength) : encoding;
    const chunks = decoder.toUtf8(bytes())[Symbol.asyncIterator]();
    const { head: top, whole } = await readHead(chunks);
    const lineTypes = lineTypesIn(top, whole, firstLine);
    const filter = sampleFilter(options.filter ?? filterFor([lineTypes], options.take), lineTypes.header?.line);
    const head = filter.withoutSkipped(top, firstLine);
    if (top.subarray(0, 1024).includes(0))
      throw refuse(
        nulAdvice(top)
          .replace(/Put "encoding: (.*)" in the spec/, "Add --encoding $1")
          .replace("Ask for it again.", RECORDS_ADVICE),
      );
    const shapeUnder = (escapes?: Escapes) =>
      shapeOf({ head, whole, escaping: escapes && escapingOf(escapes) }, firstLine, limits.columns, options.header);
    const shape = fixed ? fixedShape({ head, whole }, firstLine, fixed, options) : shapeUnder(options.escapes);
    const findFixed = () => fixedLayoutOf({ head, whole }, shape!, options);
    const findEscapes = () =>
      recordLength || findFixed() ? null : escapesIn({ head, whole }, (escapes) => shapeUnder(escapes)!);
    if (!shape)
      throw refuse(options.take === undefined ? "The file is empty." : `No line fits --take ${options.take}.`);
    if (shape.width > limits.columns) throw refuse(`The file has more than ${limits.columns} columns.`);
    const checkText = (bytes: Buffer): void => {
      if (isUtf8(bytes) && !bytes.includes(0)) return;
      throw refuse(bytes.includes(0) ? nulAdvice(bytes) : `The file is not ${encoding.name} text. ${ENCODING_ADVICE}`);
    };
    checkText(head.subarray(0, shape.start));

    let nameRows: NameRows = { count: 0, firstLine: null };
    async function* records(quote: string | null): AsyncGenerator<Iterable<SampleRecord>> {
      const dialect = fixed
        ? dialectOf(null, null)
        : dialectOf(shape!.delimiter, quote, options.escapes && escapingOf(options.escapes));
      const split = fixed && recordSplitter(fixed, options);
      const { isComment } = filter;
      const stream = {
        dialect,
        firstLine: shape!.line,
        recordBytes: limits.recordBytes,
        keepBack: MOST_TRAILERS,
        isComment,
      };
      const names = shape!.names ?? [];
      const skipper =
        filledCount(names) > 1
          ? nameRowSkipper(fixed ? [head.toString("utf8", 0, shape!.start).trim()] : names, dialect, shape!.line)
          : null;
      nameRows = skipper?.skipped ?? nameRows;
      filter.countAbove(top.subarray(0, shape!.start));
      const before = { isBlank: false };
      for await (const piece of tokenStream(rejoined(top.subarray(shape!.start), chunks), stream)) {
        checkText(piece.bytes.subarray(0, piece.end));
        if (content.fault()) throw content.fault();
        skipper?.skip(piece);
        yield recordsOf(piece, dialect, before, filter.skips, split);
      }
    }
    const findings = () => ({ nameRows, garbled: utf8?.found() ?? null, others: filter.others });
    try {
      return await use({
        manifest,
        shape,
        lineTypes,
        findEscapes,
        findFixed,
        records,
        findings,
      });
    } catch (error) {
      throw error instanceof Unreadable ? refuse(error.message) : error;
    }
  });
}

/** One at a time, so that each is garbage before the next collection. `before` carries over between pieces. */
function* recordsOf(
  piece: Tokens,
  { delimiter, quote }: Dialect,
  before: { isBlank: boolean },
  skips: ((text: string) => boolean) | undefined,
  split: ReturnType<typeof recordSplitter> | undefined,
): Generator<SampleRecord> {
  const last = piece.last ? lastRecords(piece, MOST_TRAILERS, delimiter) : [];
  const { bytes, end } = piece.plain ?? piece;
  const decode = textSlicer(bytes.subarray(0, end));
  for (let record = 0; record < piece.count; record++) {
    const followsBlank = before.isBlank;
    if ((before.isBlank = isBlank(piece, record, delimiter))) continue;
    if (skips?.(tokenText(piece, record))) continue;
    const found = {
      followsBlank,
      fields: tokenFields(piece, record, quote, 2 * limits.columns, decode),
      line: piece.lines[record]!,
      strayQuote: piece.faults.has(record),
      text: last.includes(record) ? tokenText(piece, record) : undefined,
    };
    yield split ? split(found, tokenText(piece, record)) : found;
  }
}
