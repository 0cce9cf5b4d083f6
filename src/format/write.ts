// Writes extracts: from rows, or by putting a manifest on a plain file.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { isUtf8Name } from "../spec/encodings.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { DEFAULT_LIMITS, type Limits } from "../spec/limits.js";
import { UsageError } from "../values/errors.js";
import { isWaivable, type Problem } from "../values/problem.js";
import { CHUNK_BYTES, type Content, openContent, withContent } from "./bytes/content.js";
import { type Encoding, encodingOf, UTF8 } from "./bytes/encoding.js";
import { inSyntaxOf, rowWriterFor } from "./escaped/write.js";
import type { SplitLine } from "./extract.js";
import { hasUtf8Mark } from "./mainframe/opening.js";
import { type ManifestHeading, findManifest, formatManifest, isFirstLine, parseManifest } from "./manifest.js";
import { markupOf } from "./markup.js";
import { type Output, deliver, withSpool } from "./output.js";
import { countParquet } from "./parquet/format.js";
import { isParquet, parquetStart } from "./parquet/signature.js";
import { createHasher, hashOf } from "./proof/hashes.js";
import { type Tally, countRecords } from "./proof/tally.js";
import { totalLabelIn } from "./proof/total-row.js";
import { survey } from "./records.js";
import { linesAsChunks } from "./row-text.js";
import { strayQuoteMessage } from "./text/batcher.js";
import { openBody } from "./text/body.js";
import { fieldOrder } from "./text/field-order.js";
import { groupColumns } from "./text/groups.js";
import { lastRecordOf } from "./text/reader.js";
import { Unreadable, foreignKind, nulAdvice } from "./unreadable.js";

const STAMPED_ALREADY = "The file has a manifest already. To stamp it anew, remove that line first.";

interface HashOptions {
  /** XXH64 by default. */
  hash?: "xxh64" | "sha256";
  /** Signs the manifest with `hmac:` instead. */
  signingKey?: string;
}

export interface StampOptions extends HashOptions {
  /** Lets the count allow for the spec's separator, quote, encoding, title lines and trailers. */
  spec?: EntitySpec;
  limits?: Limits;
}

export interface WriteOptions extends HashOptions {
  delimiter?: string;
  /** The spec that will read the file. It gives the separator and quote, and a byte-order mark overrides its encoding. */
  spec?: EntitySpec;
}

/** Why a file cannot be stamped. A caller that judges files can treat its `problem` as the file's. */
export class StampRefusal extends UsageError {
  readonly problem: Pick<Problem, "message" | "line" | "cause">;

  constructor(message: string, line: number | null = null, cause?: string) {
    super(line === null ? message : `Line ${line}: ${message}`);
    this.problem = { message, line, cause };
  }
}

/** These fields, and the hash or signature of this body. */
export async function manifestLine(
  fields: string[],
  body: AsyncIterable<Buffer>,
  options: HashOptions,
): Promise<string> {
  const { signingKey: key, hash = "xxh64" } = options;
  const hasher = await (key === undefined ? createHasher(hash) : createHasher("hmac", { key, fields }));
  const hex = await hashOf(body, hasher);
  return [...fields, key === undefined ? hex : `hmac:${hex}`].join("|");
}

/** `body` is called twice: for the hash, and for the copy. */
async function writeWithManifest(
  out: Output,
  fields: string[],
  body: () => AsyncIterable<Buffer>,
  options: HashOptions,
  lineOf: (text: string) => Buffer,
): Promise<void> {
  const line = await manifestLine(fields, body(), options);
  async function* whole(): AsyncGenerator<Buffer> {
    yield lineOf(line);
    yield* body();
  }
  await deliver(out, whole());
}

function checkHeading(manifest: ManifestHeading): void {
  const fields = formatManifest(manifest, 0);
  const [invalid] = parseManifest(fields, null).problems;
  if (invalid) throw new StampRefusal(invalid.message);
  if (/[|"\p{Cc}]/u.test(fields[0]!))
    throw new StampRefusal(`${JSON.stringify(fields[0])} cannot be the name of a feed.`);
}

export async function writeExtract(
  out: Output,
  manifest: ManifestHeading,
  names: string[],
  rows: AsyncIterable<(string | null)[][]>,
  options: WriteOptions = {},
): Promise<{ count: number }> {
  checkHeading(manifest);
  const { spec, delimiter = spec?.delimiter ?? "|" } = options;
  const writeRow = rowWriterFor(delimiter, spec);
  const order = fieldOrder(names, spec);
  const lineOf = order ? (row: (string | null)[]) => writeRow(order.map((source) => row[source] ?? null)) : writeRow;
  const mark = spec && (!isUtf8Name(spec.encoding) || spec.recordLength) ? "\ufeff" : "";
  let count = 0;
  async function* body(): AsyncGenerator<Buffer> {
    // Where files have no row of names, a single name could not be told from a value.
    if (spec?.header !== false || names.length > 1 || spec.recordLength) yield Buffer.from(lineOf(names));
    for await (const batch of rows) {
      count += batch.length;
      yield* linesAsChunks(batch.map(lineOf));
    }
  }
  await withSpool(out, body(), (path) =>
    writeWithManifest(
      out,
      formatManifest(manifest, count),
      () => createReadStream(path, { highWaterMark: CHUNK_BYTES }),
      options,
      (text) => Buffer.from(`${mark}${text}\n`),
    ),
  );
  return { count };
}

function checkPlain(
  { head }: Content,
  encoding: Encoding,
  { entity }: ManifestHeading,
  spec: EntitySpec | undefined,
): void {
  // With no row of names, lines of JSON may be meant as plain text.
  const foreign = foreignKind(head, spec?.header ? spec : undefined);
  if (foreign) throw new StampRefusal(foreign);
  const markup = !spec && markupOf(head);
  if (markup) {
    const needs = `Run this in a home that has a spec for ${entity} with "format: ${markup}", or name that home with --home.`;
    throw new StampRefusal(`The file is ${markup.toUpperCase()}, so its records are counted by its spec. ${needs}`);
  }
  if (encoding.lf.length === 1 && !spec?.recordLength && head.subarray(0, 16).includes(0))
    throw new StampRefusal(nulAdvice(head));
  const found = findManifest(head, encoding, (name) => name === entity);
  if (!found || parseManifest(found.fields, null).problems.length > 0) return;
  // A data row can look like a manifest, but lies below the column names, or lacks both the entity and a hash.
  const isFirst = isFirstLine(head, encoding, found.line);
  const { entity: named, hash } = parseManifest(found.fields, null).manifest;
  if ((isFirst && (spec?.header !== false || named === entity)) || (named === entity && hash)) {
    throw new StampRefusal(STAMPED_ALREADY, found.line);
  }
}

/** Reads a file as one that has no manifest. */
function surveyPlain(path: string, heading: ManifestHeading, spec: EntitySpec, limits: Limits) {
  const manifest = { ...heading, from: heading.date, count: null, hash: null, line: null };
  // The date is the caller's, whatever a column holds.
  const unsigned = {
    ...spec,
    manifest: spec.manifest && { ...spec.manifest, date: undefined },
    hash: "optional" as const,
    signedBy: undefined,
  };
  return survey({ file: { path, name: path }, manifest, spec: unsigned }, { limits, signingKey: () => "" });
}

/**
 * A reader takes a count as proof that no record lies among the titles, and that the last one is no total. A count
 * that is made here proves neither, so the file is first held to what one with no count must pass.
 */
async function checkUncounted(path: string, heading: ManifestHeading, spec: EntitySpec, limits: Limits): Promise<void> {
  const found = (await surveyPlain(path, heading, spec, limits)).problems.find(({ code }) => code === "row-shape");
  if (found) throw new Unreadable(found);
}

/** JSON or XML. A key that the spec lacks is left for the load to report. */
async function countDocument(path: string, heading: ManifestHeading, spec: EntitySpec, limits: Limits) {
  const { records, problems } = await surveyPlain(path, heading, { ...spec, extraColumns: "ignore" }, limits);
  const found = problems.find((each) => !isWaivable(each));
  if (found) throw new Unreadable(found);
  return { count: records, isDoubtful: false };
}

/** Counts through the same code as the reader, so that the two cannot disagree. */
async function countPlain(
  content: Content,
  encoding: Encoding,
  { date }: ManifestHeading,
  options: StampOptions,
): Promise<{ count: number; isDoubtful: boolean }> {
  const { spec, limits = DEFAULT_LIMITS } = options;
  const { layout, pieces, cutTrailers } = await openBody(content, {
    encoding,
    start: encoding.mark.length,
    // Under a manifest, a row of names is no record even with `header: false`.
    firstLine: spec && (!spec.header || groupColumns(spec).length > 0) ? 2 : 1,
    spec,
    date,
    limits,
  });
  const tally: Tally = { records: 0, strayQuote: null };
  let last: SplitLine | null = null;
  for await (const piece of pieces) {
    // Rejected records of bytes come back as delimited text, with no trailer.
    const trailers = piece.last && spec && (!spec.recordLength || layout.byteRecords) && cutTrailers(piece);
    if (trailers && "code" in trailers) throw new Unreadable(trailers);
    countRecords(tally, piece, layout);
    if (spec) last = lastRecordOf(piece, layout, spec) ?? last;
  }
  const fault = content.fault();
  if (fault) throw fault;
  if (content.head.length === encoding.mark.length || (!spec && layout.problems.length > 0))
    throw new StampRefusal("The file is empty.");
  const { strayQuote } = tally;
  if (strayQuote?.certain) throw new StampRefusal(strayQuoteMessage(strayQuote));
  return { count: tally.records, isDoubtful: !!layout.wideTitles?.length || totalLabelIn(last?.fields ?? []) >= 0 };
}

async function stampPath(
  path: string,
  out: Output,
  manifest: ManifestHeading,
  options: StampOptions,
): Promise<{ count: number }> {
  const { spec, limits = DEFAULT_LIMITS } = options;
  const { encoding, mark, count, isDoubtful, ending } = await withContent(
    openContent(path, limits, spec),
    async (content) => {
      if (isParquet(content.head)) {
        if (parquetStart(content.head)! > 0) throw new StampRefusal(STAMPED_ALREADY, 1);
        const count = await countParquet(content, path, limits);
        return { encoding: UTF8, mark: UTF8.mark, count, isDoubtful: false, ending: "\n" };
      }
      // The first bytes of a binary number may look like the mark of UTF-16.
      const marked = spec?.recordLength && !hasUtf8Mark(content.head) ? Buffer.alloc(0) : content.head;
      const encoding = await encodingOf(marked, content.workbook ? "utf-8" : (spec?.encoding ?? "utf-8"));
      checkPlain(content, encoding, manifest, spec);
      const firstBreak = /\r?\n/.exec(encoding.decodeLoosely(content.head.subarray(0, 65_536)))?.[0];
      // A workbook becomes UTF-8, and the mark overrides the spec's encoding.
      const mark = content.workbook && !isUtf8Name(spec?.encoding ?? "utf-8") ? Buffer.from("\ufeff") : encoding.mark;
      const counted = await (spec?.format && !content.workbook
        ? countDocument(path, manifest, spec, limits)
        : countPlain(content, encoding, manifest, options));
      return { encoding, mark, ...counted, ending: firstBreak ?? "\n" };
    },
  );
  if (spec && isDoubtful) await checkUncounted(path, manifest, spec, limits);
  async function* body(): AsyncGenerator<Buffer> {
    const content = await openContent(path, limits, spec);
    try {
      const chunks = content.from(encoding.mark.length);
      yield* content.workbook && spec ? inSyntaxOf(spec, chunks, limits) : chunks;
    } finally {
      await content.close();
    }
  }
  const lineOf = (text: string): Buffer => Buffer.concat([mark, encoding.encode(text + ending)]);
  await writeWithManifest(out, formatManifest(manifest, count), body, options, lineOf);
  return { count };
}

/**
 * Puts a manifest on a plain file, in the file's own encoding and after its byte-order mark. The body keeps its bytes,
 * unpacked if it was packed. Throws `StampRefusal` for a file that cannot be counted, or has a manifest already.
 */
export async function stampFile(
  input: string | Readable,
  out: Output,
  manifest: ManifestHeading,
  options: StampOptions = {},
): Promise<{ count: number }> {
  checkHeading(manifest);
  try {
    if (typeof input === "string" && (await stat(input)).isFile())
      return await stampPath(input, out, manifest, options);
    const stream = typeof input === "string" ? createReadStream(input) : input;
    return await withSpool(out, stream, (path) => stampPath(path, out, manifest, options));
  } catch (error) {
    throw error instanceof Unreadable
      ? new StampRefusal(error.message, error.problem.line, error.problem.cause)
      : error;
  }
}
