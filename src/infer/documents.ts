// Surveys JSON and XML samples: once for their outline, and then for their records' values.
import { basename } from "node:path";
import { openMember, withContent } from "../format/bytes/content.js";
import { originOf } from "../format/document/advice.js";
import { ofFile } from "../format/document/faults.js";
import { type Branch, createOutline, likelyRecords, namesTo } from "../format/document/outline.js";
import type { DocumentSpec } from "../format/document/places.js";
import { parseInSteps, readRows } from "../format/document/rows.js";
import { openSource } from "../format/document/source.js";
import type { Source } from "../format/document/syntax.js";
import { badBytesIn } from "../format/document/text-stream.js";
import { JSON_SYNTAX } from "../format/json/format.js";
import { Unreadable } from "../format/unreadable.js";
import { XML } from "../format/xml/format.js";
import { type DocumentFormat, pathText, recordSteps } from "../spec/document-path.js";
import { DEFAULT_LIMITS } from "../spec/limits.js";
import { sqlName } from "../spec/sql-name.js";
import { UsageError } from "../values/errors.js";
import { problemInWords } from "../values/words.js";
import { type DocumentColumns, documentColumns } from "./document-columns.js";
import { ENCODING_ADVICE, sampleOpening } from "./open-sample.js";
import { newProfile } from "./profile.js";
import type { Sample, SampleOptions, SampleRecord } from "./sample.js";
import { type Column, rowsToRead, scan, type Scan } from "./scan.js";
import type { Shape } from "./shape.js";

export interface DocumentLayout extends Omit<DocumentColumns, "columns"> {
  format: DocumentFormat;
  path: string | undefined;
  /** Other places that could hold the records. */
  otherPaths: string[];
  /** Whether each sample's own syntax showed its end. */
  isClosed: boolean;
  /** The first record of each sample that would not load. */
  flaws: string[];
}

/** Shared among the samples. */
const MOST_OUTLINED = 2 ** 27;
const limits = DEFAULT_LIMITS;

function withSource<Result>(
  path: string,
  format: DocumentFormat,
  options: SampleOptions,
  use: (source: Source) => Promise<Result>,
): Promise<Result> {
  return withContent(openMember(path, limits, options.member), async (content) => {
    try {
      const opening = await sampleOpening(content, options);
      const syntax = format === "json" ? JSON_SYNTAX : XML;
      return await use(await openSource(syntax, content, opening, { limits, encodingAdvice: ENCODING_ADVICE }));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      throw new UsageError(`${path}: ${problemInWords((content.fault() ?? error).problem)}`);
    }
  });
}

async function outlineOf(paths: string[], format: DocumentFormat, options: SampleOptions): Promise<Branch> {
  const outline = createOutline();
  for (const path of paths) {
    await withSource(path, format, options, async (source) => {
      let left = MOST_OUTLINED / paths.length;
      for await (const read of parseInSteps(source, outline, { isNested: false })) if ((left -= read) < 0) break;
    });
    outline.nextDocument();
  }
  return outline.top;
}

function statedRecords(top: Branch, format: DocumentFormat, path: string): Branch {
  const steps = recordSteps(format, path);
  const found = steps?.reduce<Branch | undefined>((branch, { name }) => branch?.children.get(name), top);
  if (found) return found;
  const others = likelyRecords(top, format).map((branch) => pathText(format, namesTo(branch)) || ".");
  throw new UsageError(
    `The samples have nothing at ${path}. Give --records one of: ${others.slice(0, 10).join(", ")}.`,
  );
}

async function scanDocument(source: Source, spec: DocumentSpec, columns: Column[], most: number) {
  const rows = readRows(source, spec);
  const width = columns.length;
  const shape: Shape = { delimiter: ",", names: null, width, paddedWidth: width, titles: [], start: 0, line: 1 };
  const lineTypes = { header: null, comments: [], types: [] };
  let flaw: string | undefined;
  async function* records(): AsyncGenerator<SampleRecord[]> {
    for await (const piece of rows.pieces) {
      const flawed = piece.find((row) => row.flaw);
      if (flawed?.flaw)
        flaw ??= problemInWords({ ...flawed, ...flawed.flaw, message: originOf(flawed, spec) + flawed.flaw.message });
      yield piece.flatMap(({ values, line, flaw }) => {
        const fields = values.map((value) => value ?? "");
        if (fields.some((field) => badBytesIn(field) >= 0)) throw ofFile(source.badBytes, line);
        return flaw ? [] : { fields, line, strayQuote: false, followsBlank: false };
      });
    }
  }
  const findings: Sample["findings"] = () => ({
    nameRows: { count: 0, firstLine: null },
    garbled: null,
    others: new Map(),
  });
  const scanned: Scan = await scan({ shape, lineTypes, records, findings }, columns, '"', most, undefined);
  return { scanned: { ...scanned, shape, lineTypes }, flaw, isClosed: rows.isClosed() };
}

/** The scans are in the order of `paths`. */
export async function surveyDocuments(paths: string[], format: DocumentFormat, options: SampleOptions) {
  const top = await outlineOf(paths, format, options);
  const likely = likelyRecords(top, format);
  const records = options.records === undefined ? likely[0] : statedRecords(top, format, options.records);
  const { columns: placed = [], ...leftOut } = records ? documentColumns(format, records) : ({} as DocumentColumns);
  if (placed.length === 0) throw new UsageError(`${paths[0]}: The file has no records with values. Give one that has.`);
  if (placed.length > limits.columns)
    throw new UsageError(
      `${paths[0]}: The records have more than ${limits.columns} values. Name others with --records.`,
    );

  const pathOf = (branch: Branch) => pathText(format, namesTo(branch));
  const path = pathOf(records!) || undefined;
  const spec: DocumentSpec = {
    file: "the spec",
    records: { path },
    extraColumns: "ignore",
    derive: [],
    columns: placed.map((each) => ({
      ...each,
      sqlName: sqlName(each.name),
      type: "text",
      required: false,
      aliases: [],
    })),
  };
  const columns = placed.map((each): Column => ({ ...each, aliases: [], profile: newProfile() }));
  // A sample may hold a single record, which then does not repeat.
  const siblings = [...(records!.parent?.children.values() ?? [])];
  const single = siblings.filter(({ repeats, children }) => !repeats && children.size >= records!.children.size);
  const others = options.records === undefined ? [...single, ...likely].filter((branch) => branch !== records) : [];
  const otherPaths = others.map((branch) => pathOf(branch) || ".");
  const document: DocumentLayout = { format, path, otherPaths, isClosed: true, flaws: [], ...leftOut };
  const scans = [];
  for (const file of paths) {
    const most = rowsToRead(columns.length, paths.length);
    const read = await withSource(file, format, options, (source) => scanDocument(source, spec, columns, most));
    scans.push(read.scanned);
    document.isClosed &&= read.isClosed || (!read.scanned.whole && (path !== undefined || top.repeats));
    if (read.flaw) document.flaws.push(`${basename(file)} will be quarantined: ${read.flaw}`);
  }
  return { scans, columns, document };
}
