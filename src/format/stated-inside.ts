// What a file's own lines add to its manifest: a date, a number or a source from its header, trailer or a column.
import { statSync } from "node:fs";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import { dateColumnOf, isStatedInside, placeholdersIn } from "../spec/line-pattern.js";
import type { Problem } from "../values/problem.js";
import { type Content, openContent, rejoined, withContent } from "./bytes/content.js";
import { encodingOf } from "./bytes/encoding.js";
import { type Extract, type ExtractFile, type Manifest, type ReadSettings, specUnder } from "./extract.js";
import { formatOf } from "./formats.js";
import { unstatedEbcdic } from "./mainframe/advice.js";
import type { ManifestLine } from "./manifest.js";
import { sequenceInName } from "./names.js";
import { withLabels } from "./proof/agreement.js";
import { openingOf } from "./proof/byte-hash.js";
import { statedBy } from "./proof/ending.js";
import { greatestDate } from "./proof/greatest-date.js";
import { type HeaderLines, readHeaderLines } from "./proof/header-lines.js";
import type { Label } from "./proof/stated-lines.js";
import { openTop } from "./text/body.js";
import { Unreadable } from "./unreadable.js";

export interface Reading {
  manifest: Partial<Manifest> | null;
  problems: Problem[];
  cutShort?: string;
}

/** What only the end of a file can tell. */
type Ahead = { labels: Label[]; date?: string } | { problems: Problem[]; cutShort: string | undefined };

const MOST_REMEMBERED = 256;
const remembered = new Map<string, Ahead>();

async function headerOf(
  content: Content,
  spec: EntitySpec,
  above?: ManifestLine | null,
): Promise<HeaderLines | Problem> {
  const headOnly = { ...content, from: (at: number) => rejoined(content.head.subarray(at), (async function* () {})()) };
  const encoding = await encodingOf(content.head, content.workbook ? "utf-8" : spec.encoding);
  const place = { start: above?.bodyStart ?? 0, firstLine: (above?.line ?? 0) + 1 };
  return readHeaderLines((await openTop(headOnly, { encoding, ...place, spec })).top, spec);
}

export async function startsWithHeader(content: Content, spec: EntitySpec): Promise<boolean> {
  return !!spec.manifest?.header?.length && !("code" in (await headerOf(content, spec)));
}

/** The specs that have no `manifest.name`, and whose header the file starts with. */
export async function specsByHeader(content: Content, specs: Specs): Promise<EntitySpec[]> {
  const found = [];
  for (const spec of specs.entities.values()) {
    const isDated = spec.manifest?.date !== undefined || isStatedInside(spec, "date");
    if (spec.manifest?.name === undefined && isDated && (await startsWithHeader(content, spec))) found.push(spec);
  }
  return found;
}

/** Reads the records as a load would, but hashes and adds up nothing. */
function readAhead(extract: Extract, needsColumn: boolean, settings: ReadSettings): Promise<Ahead> {
  const { file, spec } = extract;
  const { limits } = settings;
  return withContent(openContent(file.path, limits, spec, true), async (content) => {
    const opening = await openingOf(content, extract, settings);
    const observed = statedBy(extract);
    const format = formatOf(content, spec);
    const reader = await format.open(content, { extract, opening, limits, described: 1, observed, onBytes() {} });
    const { header } = reader;
    const dates =
      needsColumn && header && reader.problems.length === 0 ? greatestDate(specUnder(header, spec), header) : null;
    try {
      for await (const piece of reader.pieces) for (const batch of dates ? piece : []) dates!.add(batch);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      observed.overlong = error;
    }
    const fault = content.fault() ?? opening.fault ?? observed.overlong;
    if (fault) return { problems: [fault.problem], cutShort: fault.cutShort ?? undefined };
    if (observed.noTrailer) return { problems: [observed.noTrailer], cutShort: "it has no trailer yet" };
    const found = dates?.found();
    if (!needsColumn || (found && "date" in found))
      return { labels: observed.labels, date: (found as { date?: string })?.date };
    const cutShort = observed.hasTrailer || observed.isClosed ? undefined : "no row gives its date yet";
    return { problems: found && reader.problems.length === 0 ? [found] : reader.problems, cutShort };
  });
}

/** A file is identified several times on its way in, and read through only once while it stays as it is. */
async function readAheadOnce(extract: Extract, needsColumn: boolean, settings: ReadSettings): Promise<Ahead> {
  const { dev, ino, size, mtimeNs, ctimeNs } = statSync(extract.file.path, { bigint: true });
  const key = [dev, ino, size, mtimeNs, ctimeNs, JSON.stringify([extract, settings.limits])].join();
  // A small file costs little to read again, and may be written twice within one tick of the clock.
  const ahead = (size > 2 ** 20 && remembered.get(key)) || (await readAhead(extract, needsColumn, settings));
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  if (size > 2 ** 20) remembered.set(key, ahead);
  return ahead;
}

/** Under `sequence: any`, a time in the header or trailer orders a date's files, unless a number or the name does. */
function timeOrdersIn(spec: EntitySpec): "header" | "trailer" | undefined {
  const isNumbered = isStatedInside(spec, "seq") || /\{(seq|date:[^}]*[Hh])/.test(spec.manifest?.name ?? "");
  if (spec.sequence !== "any" || isNumbered) return undefined;
  const places = ["header", "trailer"] as const;
  return places.find((place) => placeholdersIn(spec, "date", [place]).some(({ format }) => /[Hh]/.test(format)));
}

function withTime(reading: Reading, spec: EntitySpec, labels: Label[]): Reading {
  const place = timeOrdersIn(spec);
  const times = labels.flatMap((label) =>
    label.kind === "date" && label.by === place ? (sequenceInName({ spec, date: label, isFull: false }) ?? []) : [],
  );
  const sequence = reading.manifest!.sequence ?? times[0];
  return sequence === undefined ? reading : { ...reading, manifest: { ...reading.manifest, sequence } };
}

/** `above` is the file's manifest line. Under one, the header may be absent, as in an export. */
export async function withStatedInside(
  stated: { file: ExtractFile; manifest: Partial<Manifest>; spec: EntitySpec },
  content: Content,
  above: ManifestLine | null,
  settings: ReadSettings,
): Promise<Reading> {
  const { file, spec } = stated;
  const header = spec.manifest?.header?.length ? await headerOf(content, spec, above) : null;
  if (header && "code" in header && !above) {
    const problems = [unstatedEbcdic(content.head, spec.encoding, spec)?.problem ?? header];
    const mayCome = header.line === null && content.head.length > 0;
    return { manifest: stated.manifest, problems, cutShort: mayCome ? "it has no header yet" : undefined };
  }
  const labels = header && "labels" in header ? header.labels : [];
  const { manifest, problems } = withLabels(stated, labels);

  const lacks = { date: !manifest.date, seq: (manifest.sequence ?? null) === null, source: !manifest.source };
  const inTrailer = (kind: keyof typeof lacks) => placeholdersIn(spec, kind, ["trailer"]).length > 0;
  const needsTrailer =
    (["date", "seq", "source"] as const).some((kind) => lacks[kind] && inTrailer(kind)) ||
    (lacks.seq && timeOrdersIn(spec) === "trailer");
  const needsColumn = lacks.date && !inTrailer("date") && dateColumnOf(spec) !== undefined;
  if (problems.length > 0 || !(needsTrailer || needsColumn)) return withTime({ manifest, problems }, spec, labels);

  // With no date yet, every column that has a `since` may be absent.
  const provisional = { from: "", date: "", ...stated.manifest } as Manifest;
  const ahead = await readAheadOnce({ file, spec, manifest: provisional }, needsColumn, settings);
  if ("problems" in ahead) return { manifest, ...ahead };
  const dated = ahead.date === undefined ? {} : { from: ahead.date, date: ahead.date };
  return withTime(withLabels({ file, manifest: { ...stated.manifest, ...dated } }, ahead.labels), spec, ahead.labels);
}
