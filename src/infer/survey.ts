// Reads every sample, oldest first, within a fixed budget of values.
import { stat } from "node:fs/promises";
import type { Manifest } from "../format/extract.js";
import { UsageError } from "../values/errors.js";
import type { DocumentLayout } from "./documents.js";
import type { Escapes } from "./escapes.js";
import { datedName, dateInLine, type DatedName } from "./file-name.js";
import type { FixedLayout } from "./fixed/layout.js";
import { type Filter, filterFor, type LineTypes } from "./line-types.js";
import { matchColumns } from "./match-columns.js";
import { checkOneMember } from "./members.js";
import { documentSample, withSample, type Sample, type SampleOptions } from "./sample.js";
import { rowsToRead, scan, type Column, type Scan } from "./scan.js";
import type { Shape } from "./shape.js";

interface SampleFile {
  path: string;
  date?: string;
  manifest: Partial<Manifest> | null;
  shape: Shape;
  lineTypes: LineTypes;
}

export interface Survey {
  files: (SampleFile & Scan)[];
  columns: Column[];
  quote: string | null;
  escapes?: Escapes;
  fixed?: FixedLayout;
  document?: DocumentLayout;
  name: DatedName | null;
  filter: Filter;
}

const byDate = (a: { date?: string }, b: { date?: string }): number => (a.date ?? "").localeCompare(b.date ?? "");

/** Null where the samples are not JSON or XML. */
async function asDocuments(paths: string[], options: SampleOptions, name: DatedName | null): Promise<Survey | null> {
  const files = [];
  for (const [index, path] of paths.entries()) {
    if (!(await stat(path).catch(() => null))?.isFile()) throw new UsageError(`There is no file ${path}.`);
    if (options.member === undefined) await checkOneMember(path);
    const { format, manifest = null } = (await documentSample(path, options)) ?? {};
    files.push({ path, date: manifest?.date ?? name?.dates[index], manifest, format });
  }
  const { format, path } = files[0]!;
  const other = files.find((file) => file.format !== format);
  if (other) throw new UsageError(`${other.path} and ${path} are not of one format. Give only files that are.`);
  if (!format && options.records !== undefined) throw new UsageError("--records is only for JSON and XML.");
  if (!format) return null;
  const { surveyDocuments } = await import("./documents.js");
  const inOrder = files.sort(byDate).map((file) => file.path);
  const { scans, ...found } = await surveyDocuments(inOrder, format, options);
  return { ...found, files: files.map((file, at) => ({ ...file, ...scans[at]! })), quote: '"', name, filter: {} };
}

export async function survey(paths: string[], options: SampleOptions): Promise<Survey> {
  const name = datedName(paths);
  const documents = await asDocuments(paths, options, name);
  if (documents) return documents;
  const files: SampleFile[] = [];
  let findFixed: Sample["findFixed"] | undefined;
  for (const [index, path] of paths.entries()) {
    const sample = await withSample(path, options, async (sample) => sample);
    const { manifest, shape, lineTypes, findEscapes } = sample;
    findFixed ??= sample.findFixed;
    const escapes = options.escapes ? null : findEscapes();
    if (escapes) return survey(paths, { ...options, escapes });
    files.push({
      path,
      date: manifest?.date ?? name?.dates[index] ?? dateInLine(lineTypes.header?.text ?? "")?.date,
      manifest,
      shape,
      lineTypes,
    });
  }
  const filter =
    options.filter ??
    filterFor(
      files.map(({ lineTypes }) => lineTypes),
      options.take,
    );
  if (!options.filter) {
    // A comment or a record type that one sample has shown may be in any of them.
    if (filter.skip ?? filter.take) return survey(paths, { ...options, filter });
    options = { ...options, filter };
  }
  files.sort(byDate);
  const { escapes, fixed } = options;
  if (fixed) return { ...(await scanAll(files, options, '"')), fixed, name };
  const places = escapes ? null : findFixed!();
  if (places) return survey(paths, { ...options, fixed: places });
  if (escapes) return { ...(await scanAll(files, options, escapes.quote)), escapes, name };

  const withQuotes = await scanAll(files, options, '"').catch((error: unknown) => {
    if (error instanceof UsageError && /quote: none|escape: /.test(error.message)) return null;
    throw error;
  });
  if (withQuotes?.files.every(({ malformed }) => malformed.strayQuotes === 0)) return { ...withQuotes, name };
  const without = await scanAll(files, options, null);
  if (!withQuotes) return { ...without, name };
  const total = ({ files }: typeof without, count: (file: Scan) => number) =>
    files.reduce((sum, file) => sum + count(file), 0);
  const faults = (scanned: typeof without) => total(scanned, ({ malformed }) => malformed.count);
  // Where values are rightly quoted, they would all load with their quotes for the sake of a few bad lines.
  const keepsQuotes =
    total(without, ({ inQuotes }) => inQuotes.count) >= total(withQuotes, ({ malformed }) => malformed.strayQuotes);
  return { ...(keepsQuotes || faults(withQuotes) <= faults(without) ? withQuotes : without), name };
}

async function scanAll(
  files: SampleFile[],
  options: SampleOptions,
  quote: string | null,
): Promise<Omit<Survey, "name">> {
  const columns: Column[] = [];
  const scanned: Survey["files"] = [];
  for (const file of files) {
    const since = file.date === scanned.at(-1)?.date ? undefined : file.date;
    const fields = matchColumns(file.path, file.shape, columns, since);
    const rows = rowsToRead(fields.length, files.length);
    scanned.push({
      ...file,
      ...(await withSample(file.path, options, (sample) => scan(sample, fields, quote, rows, file.date))),
    });
  }
  return { files: scanned, columns, quote, filter: options.filter! };
}
