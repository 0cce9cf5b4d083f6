// Finds a file's manifest, in the file, its control file or its name, and so its spec. Reads only the head.
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import { isStatedInside } from "../spec/line-pattern.js";
import { parseFeed } from "../values/feed.js";
import { type Problem, problem } from "../values/problem.js";
import { closest } from "../values/spelling.js";
import { listed } from "../values/words.js";
import { type Content, openContent, openHead, withContent } from "./bytes/content.js";
import { type Encoding, encodingOf } from "./bytes/encoding.js";
import type { Extract, ExtractFile, Manifest, ReadSettings } from "./extract.js";
import { type ManifestLine, findManifest, isFirstLine, parseManifest, SEARCHED_LINES } from "./manifest.js";
import { type NameMatch, dateInName, sequenceInName, sidecarRole, specsByName } from "./names.js";
import { quickCount } from "./parquet/format.js";
import { parquetStart } from "./parquet/signature.js";
import { type Reading, specsByHeader, startsWithHeader, withStatedInside } from "./stated-inside.js";
import { endsInLineBreak, excerpt } from "./text/fields.js";
import { missingManifest, whyCutShort } from "./unidentified.js";

export { sidecarRole } from "./names.js";

export type Identified =
  | { extract: Extract }
  | { extract: null; manifest: Partial<Manifest> | null; problems: Problem[]; cutShort: string | null };

type Found = ManifestLine & { encoding: Encoding };

/** The spec is not known yet, so the head is read in each encoding that some spec states. */
async function search(head: Buffer, specs: Specs): Promise<Found | null> {
  const isKnown = (entity: string): boolean =>
    specs.entities.has(entity) || specs.broken.some((spec) => spec.entity === entity);
  let stranger: Found | null = null;
  for (const stated of new Set(["utf-8", ...[...specs.entities.values()].map((spec) => spec.encoding)])) {
    const encoding = await encodingOf(head, stated);
    const found = findManifest(head, encoding, isKnown);
    if (found && isKnown(parseFeed(found.fields[0]!).entity)) return { ...found, encoding };
    stranger ??= found && { ...found, encoding };
  }
  return stranger;
}

const listedNames = (names: string[]): string => listed(names, 20);

function feedProblem({ entity = "", source = null, line = null }: Partial<Manifest>, specs: Specs): Problem | null {
  const spec = specs.entities.get(entity);
  if (!spec) {
    const broken = specs.broken.find((each) => each.entity === entity);
    const known = [...specs.entities.keys()];
    const near = closest(entity, known);
    const message = broken
      ? `The spec of ${entity} cannot be read: ${broken.message}`
      : `No spec has the entity "${excerpt(entity)}". ${near ? `Did you mean ${near}? ` : known.length > 0 ? `There are ${listedNames(known)}. ` : ""}Have the manifest corrected, or add a spec to spec/.`;
    return problem("unknown-entity", message, { line, value: excerpt(entity) });
  }
  if (source === null ? spec.sources === null : spec.sources?.includes(source)) return null;
  const value = source && excerpt(source);
  const near = source && closest(source, spec.sources ?? []);
  const message = !spec.sources
    ? `The file names the source "${value}", but ${entity} has no sources. Leave it out, or list "sources" in ${spec.file}.`
    : source === null
      ? `The file names no source, and ${entity} needs one. Write ${entity}@SOURCE, with one of ${listedNames(spec.sources)}.`
      : `${entity} has no source "${value}". ${near ? `Did you mean ${near}?` : `There are ${listedNames(spec.sources)}.`} Have it corrected, or add it to the "sources" of ${spec.file}.`;
  return problem("unknown-source", message, { line, value });
}

function fromName(name: string, matches: NameMatch[], recorded?: ExtractFile["recorded"]): Reading {
  const { spec, date, source } = matches[0]!;
  if (matches.length > 1) {
    const message = `The file's name fits the "manifest.name" of ${listedNames(matches.map((match) => match.spec.file))}. Narrow the patterns until it fits one.`;
    return { manifest: null, problems: [problem("manifest-invalid", message, { value: name })] };
  }
  const manifest: Partial<Manifest> = {
    entity: spec.entity,
    source: source?.toUpperCase() ?? null,
    count: null,
    hash: null,
    line: null,
  };
  const sequence = sequenceInName(matches[0]!);
  if (sequence !== null) manifest.sequence = sequence;
  const day = spec.manifest!.date === "arrival" ? recorded?.date : date && dateInName(date);
  if (day) return { manifest: { ...manifest, from: day, date: day }, problems: [] };
  if (!date && isStatedInside(spec, "date")) return { manifest, problems: [] };
  const finding = date ? `has "${date.text}", which is not a real date as ${date.format}` : "gives no date";
  return {
    manifest,
    problems: [problem("manifest-invalid", `The file's name ${finding}. Rename it.`, { value: name })],
  };
}

async function fromSidecar(path: string, specs: Specs, settings: ReadSettings): Promise<Reading> {
  const { head } = await withContent(openContent(path, settings.limits), async (content) => content);
  const found = await search(head, specs);
  const reading = found
    ? parseManifest(found.fields, null)
    : {
        manifest: null,
        problems: [problem("manifest-missing", "The control file holds no line ENTITY|DATE|COUNT|HASH.")],
      };
  const text = (await encodingOf(head, "utf-8")).decodeLoosely(head);
  const mayGrow = reading.problems.length > 0 && !endsInLineBreak(Buffer.from(text));
  return mayGrow ? { ...reading, cutShort: "its control file has no final line break" } : reading;
}

/**
 * A file that its name identifies may still bring a manifest, as an exported one does. Its rows may look like one
 * too, so only a line with a hash counts, or a first line that names a known entity and a date.
 */
function isManifest(found: Found, head: Buffer, specs: Specs): boolean {
  const { entity = "", date, hash } = parseManifest(found.fields, null).manifest;
  const isFirst = isFirstLine(head, found.encoding, found.line);
  return date !== undefined && (specs.entities.has(entity) ? isFirst || !!hash : isFirst && !!hash);
}

/** A sender's header may start with the entity and a date, as a manifest line does. It never has a hash. */
async function isHeader(found: Found, content: Content, specs: EntitySpec[]): Promise<boolean> {
  const { entity, hash } = parseManifest(found.fields, null).manifest;
  const spec = specs.find((each) => each.entity === entity);
  return !hash && spec !== undefined && (await startsWithHeader(content, spec));
}

function fromHeader(name: string, specs: EntitySpec[]): Reading {
  if (specs.length === 1) return fromName(name, [{ spec: specs[0]!, isFull: false }]);
  const message = `The file's first line fits the "manifest.header" of ${listedNames(specs.map(({ file }) => file))}. Narrow the patterns until it fits one, or give each a "name".`;
  return { manifest: null, problems: [problem("manifest-invalid", message, { line: 1 })] };
}

/** One of a data file and its control file, without the other. */
function alone(name: string, role: { sidecar: string } | { dataFile: string }, specs: Specs): Identified {
  const [kind, other] = "sidecar" in role ? ["control", role.sidecar] : ["data", role.dataFile];
  const { spec } = specsByName("sidecar" in role ? name : other, specs)[0]!;
  const message = `The ${kind} file ${other} has not come. Have both files sent again.`;
  const problems = [problem("manifest-missing", message, { cause: `no ${kind} file` })];
  return { extract: null, manifest: { entity: spec.entity }, problems, cutShort: `${other} has not come` };
}

async function identifyContent(
  content: Content,
  file: ExtractFile,
  specs: Specs,
  settings: ReadSettings,
): Promise<Identified> {
  const role = sidecarRole(file.name, specs);
  if (role && "dataFile" in role) return alone(file.name, role, specs);
  const name = specsByName(file.name, specs).length > 0 ? file.name : (content.innerName ?? file.name);
  const named = specsByName(name, specs);
  let found =
    file.sidecarPath === undefined && parquetStart(content.head) !== 0 ? await search(content.head, specs) : null;
  const headed = named.length > 0 ? [] : await specsByHeader(content, specs);
  const fitting = [...named.map(({ spec }) => spec), ...headed];
  if (found && fitting.length > 0 && !isManifest(found, content.head, specs)) found = null;
  if (found && (await isHeader(found, content, fitting))) found = null;

  let reading: Reading;
  if (file.sidecarPath !== undefined) reading = await fromSidecar(file.sidecarPath, specs, settings);
  else if (found) reading = parseManifest(found.fields, found.line);
  else if (role) return alone(file.name, role, specs);
  else if (named.some(({ spec }) => spec.manifest!.sidecar === undefined))
    reading = fromName(name, named, file.recorded);
  else if (headed.length > 0) reading = fromHeader(name, headed);
  else reading = { manifest: null, problems: [missingManifest(content, specs, settings.limits)] };

  const spec = reading.problems.length === 0 ? specs.entities.get(reading.manifest!.entity!) : undefined;
  if (spec) reading = await withStatedInside({ file, manifest: reading.manifest!, spec }, content, found, settings);

  const { manifest } = reading;
  const isUnread = spec && reading.problems.length > 0 && !manifest?.source;
  const stranger = manifest?.entity === undefined || isUnread ? null : feedProblem(manifest, specs);
  const problems = stranger ? [...reading.problems, stranger] : reading.problems;
  if (problems.length === 0) {
    manifest!.count ??= await quickCount(content, file.path);
    return { extract: { file, manifest: manifest as Manifest, spec: specs.entities.get(manifest!.entity!)! } };
  }
  const fault = content.fault();
  if (fault) {
    return {
      extract: null,
      manifest,
      // What is wrong with a manifest that may itself be cut off would mislead.
      problems: [fault.problem, ...(manifest && fault.cutShort === null && content.head.length > 0 ? problems : [])],
      cutShort: fault.cutShort,
    };
  }
  const cutShort = reading.cutShort ?? (await whyCutShort(content, manifest, found?.bodyStart ?? 0));
  return { extract: null, manifest, problems, cutShort };
}

/** Enough for nearly every file. The whole head is read for one with long lines, and to tell what is wrong with one. */
const FIRST_LOOK_BYTES = 2 ** 16;

function hasLines(bytes: Buffer, count: number): boolean {
  for (let at = 0; count > 0; count--) if ((at = bytes.indexOf("\n", at) + 1) === 0) return false;
  return true;
}

export async function identify(file: ExtractFile, specs: Specs, settings: ReadSettings): Promise<Identified> {
  const inShareOf = (spec?: EntitySpec, headBytes?: number) =>
    withContent(openHead(file.path, settings.limits, spec, headBytes), async (content) => ({
      identified: await identifyContent(content, file, specs, settings),
      sawEnough: content.whole || hasLines(content.head, 2 * SEARCHED_LINES),
      workbook: content.workbook,
      isZip: content.isZip,
    }));
  const hasShare = (spec: EntitySpec) => spec.member !== undefined || (spec.sheet && spec.manifest?.header);
  const named = specsByName(file.name, specs).find(({ spec }) => hasShare(spec))?.spec;
  const glance = await inShareOf(named, FIRST_LOOK_BYTES);
  if (glance.identified.extract && glance.sawEnough) return glance.identified;
  const { identified, workbook, isZip } = await inShareOf(named);
  if (identified.extract || !isZip || (named && !workbook)) return identified;
  // A manifest or a header is on the sheet, or in the member, that holds the data, which need not be the first.
  for (const spec of specs.entities.values()) {
    const other = (workbook ? spec.sheet : spec.member) === undefined ? null : (await inShareOf(spec)).identified;
    if (other?.extract?.spec === spec) return other;
    if (!workbook && !identified.manifest && other?.extract === null && other.manifest?.entity === spec.entity)
      return other;
  }
  return identified;
}
