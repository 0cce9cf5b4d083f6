// Reads every sample, oldest first, within a fixed budget of values.
import { stat } from "node:fs/promises";
import type { Manifest } from "../format/extract.js";
import { UsageError } from "../values/errors.js";
import { compareSlots } from "../values/slot.js";
import type { Naming } from "./delivery/naming.js";
import type { DocumentLayout } from "./documents.js";
import type { Escapes } from "./escapes.js";
import { dateInLine } from "./file-name.js";
import type { FixedLayout } from "./fixed/places.js";
import { type Filter, filterFor, type LineTypes } from "./line-types.js";
import { matchColumns } from "./match-columns.js";
import { checkOneMember } from "./members.js";
import { documentSample, withSample } from "./open-sample.js";
import type { Sample, SampleOptions } from "./sample.js";
import { rowsToRead, scan, type Column, type Scan } from "./scan.js";
import type { Shape } from "./shape.js";

interface SampleFile {
  path: string;
  date?: string;
  sequence?: number | null;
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
  naming: Naming;
  filter: Filter;
}

type Placed = Pick<SampleFile, "date" | "sequence">;

const byDate = (a: Placed, b: Placed): number =>
  compareSlots({ ...a, date: a.date ?? "" }, { ...b, date: b.date ?? "" });

function placeOf(path: string, manifest: SampleFile["manifest"], { places }: Naming): Placed {
  const { date, sequence } = places.get(path)!;
  return { date: manifest?.date ?? date, sequence: manifest?.sequence ?? sequence };
}

/** Null where the samples are not JSON or XML. */
async function asDocuments(paths: string[], options: SampleOptions, naming: Naming): Promise<Survey | null> {
  const files = [];
  for (const path of paths) {
    if (!(await stat(path).catch(() => null))?.isFile()) throw new UsageError(`There is no file ${path}.`);
    if (options.member === undefined) await checkOneMember(path);
    const { format, manifest = null } = (await documentSample(path, options)) ?? {};
    files.push({ path, ...placeOf(path, manifest, naming), manifest, format });
  }
  const { format, path } = files[0]!;
  const other = files.find((file) => file.format !== format);
  if (other) throw new UsageError(`${other.path} and ${path} are not of one format. Give only files that are.`);
  if (!format && options.records !== undefined) throw new UsageError("--records is only for JSON and XML.");
  if (!format) return null;
  const { surveyDocuments } = await import("./documents.js");
  const inOrder = files.sort(byDate).map((file) => file.path);
  const { scans, ...found } = await surveyDocuments(inOrder, format, options);
  return { ...found, files: files.map((file, at) => ({ ...file, ...scans[at]! })), quote: '"', naming, filter: {} };
}

export async function survey(paths: string[], naming: Naming, options: SampleOptions): Promise<Survey> {
  const documents = await asDocuments(paths, options, naming);
  if (documents) return documents;
  const files: SampleFile[] = [];
  let findFixed: Sample["findFixed"] | undefined;
  for (const path of paths) {
    const sample = await withSample(path, options, async (sample) => sample);
    const { manifest, shape, lineTypes, findEscapes } = sample;
    findFixed ??= sample.findFixed;
    const escapes = options.escapes ? null : findEscapes();
    if (escapes) return survey(paths, naming, { ...options, escapes });
    const { date = dateInLine(lineTypes.header?.text ?? "")?.date, sequence } = placeOf(path, manifest, naming);
    files.push({ path, date, sequence, manifest, shape, lineTypes });
  }
  const filter =
    options.filter ??
    filterFor(
      files.map(({ lineTypes }) => lineTypes),
      options.take,
    );
  if (!options.filter) {
    // A comment or a record type that one sample has shown may be in any of them.
    if (filter.skip ?? filter.take) return survey(paths, naming, { ...options, filter });
    options = { ...options, filter };
  }
  files.sort(byDate);
  const { escapes, fixed } = options;
  if (fixed) return { ...(await scanAll(files, options, '"')), fixed, naming };
  const places = escapes ? null : findFixed!();
  if (places) return survey(paths, naming, { ...options, fixed: places });
  if (escapes) return { ...(await scanAll(files, options, escapes.quote)), escapes, naming };

  const withQuotes = await scanAll(files, options, '"').catch((error: unknown) => {
    if (error instanceof UsageError && /quote: none|escape: /.test(error.message)) return null;
    throw error;
  });
  if (withQuotes?.files.every(({ malformed }) => malformed.strayQuotes === 0)) return { ...withQuotes, naming };
  const without = await scanAll(files, options, null);
  if (!withQuotes) return { ...without, naming };
  const total = ({ files }: typeof without, count: (file: Scan) => number) =>
    files.reduce((sum, file) => sum + count(file), 0);
  const faults = (scanned: typeof without) => total(scanned, ({ malformed }) => malformed.count);
  // Where values are rightly quoted, they would all load with their quotes for the sake of a few bad lines.
  const keepsQuotes =
    total(without, ({ inQuotes }) => inQuotes.count) >= total(withQuotes, ({ malformed }) => malformed.strayQuotes);
  return { ...(keepsQuotes || faults(withQuotes) <= faults(without) ? withQuotes : without), naming };
}

async function scanAll(
  files: SampleFile[],
  options: SampleOptions,
  quote: string | null,
): Promise<Omit<Survey, "naming">> {
  const columns: Column[] = [];
  const scanned: Survey["files"] = [];
  for (const file of files) {
    const until = scanned.at(-1)?.date;
    const fields = matchColumns(file.path, file.shape, columns, file.date === until ? {} : { since: file.date, until });
    const rows = rowsToRead(fields.length, files.length);
    scanned.push({
      ...file,
      ...(await withSample(file.path, options, (sample) => scan(sample, fields, quote, rows, file.date))),
    });
  }
  return { files: scanned, columns, quote, filter: options.filter! };
}
