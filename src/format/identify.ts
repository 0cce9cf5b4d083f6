// Finds a file's manifest, in the file, its control file or its name, and so its spec. Reads only the head.
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import { parseFeed } from "../values/feed.js";
import { valueParser } from "../values/parse.js";
import { type Problem, Refusal, problem } from "../values/problem.js";
import { closest } from "../values/spelling.js";
import { type Content, openContent, withContent } from "./content.js";
import { type Encoding, encodingOf } from "./encoding.js";
import type { Extract, ExtractFile, Manifest, ReadSettings } from "./extract.js";
import { excerpt, withoutPadding } from "./fields.js";
import { type ManifestLine, findManifest, headLines, parseManifest } from "./manifest.js";
import { type NameMatch, sidecarName, specsByName } from "./names.js";
import { missingManifest, whyCutShort } from "./unidentified.js";

export { sidecarRole } from "./names.js";

export type Identified =
  | { extract: Extract }
  | { extract: null; manifest: Partial<Manifest> | null; problems: Problem[]; cutShort: string | null };

type Found = ManifestLine & { encoding: Encoding };
type Reading = { manifest: Partial<Manifest> | null; problems: Problem[] };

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

function listed(names: string[]): string {
  return names.length > 20 ? `${names.slice(0, 20).join(", ")} and ${names.length - 20} more` : names.join(", ");
}

function feedProblem({ entity = "", source = null, line = null }: Partial<Manifest>, specs: Specs): Problem | null {
  const spec = specs.entities.get(entity);
  if (!spec) {
    const broken = specs.broken.find((each) => each.entity === entity);
    const known = [...specs.entities.keys()];
    const near = closest(entity, known);
    const message = broken
      ? `The spec of ${entity} cannot be read: ${broken.message}`
      : `No spec has the entity "${excerpt(entity)}". ${near ? `Did you mean ${near}? ` : known.length > 0 ? `There are ${listed(known)}. ` : ""}Have the manifest corrected, or add a spec to spec/.`;
    return problem("unknown-entity", message, { line, value: excerpt(entity) });
  }
  if (source === null ? spec.sources === null : spec.sources?.includes(source)) return null;
  const value = source && excerpt(source);
  const near = source && closest(source, spec.sources ?? []);
  const message = !spec.sources
    ? `The file names the source "${value}", but ${entity} has no sources. Leave it out, or list "sources" in ${spec.file}.`
    : source === null
      ? `The file names no source, and ${entity} needs one. Write ${entity}@SOURCE, with one of ${listed(spec.sources)}.`
      : `${entity} has no source "${value}". ${near ? `Did you mean ${near}?` : `There are ${listed(spec.sources)}.`} Have it corrected, or add it to the "sources" of ${spec.file}.`;
  return problem("unknown-source", message, { line, value });
}

function fromName(name: string, matches: NameMatch[]): Reading {
  const { spec, date, source } = matches[0]!;
  if (matches.length > 1) {
    const message = `The file's name fits the "manifest.name" of ${listed(matches.map((match) => match.spec.file))}. Narrow the patterns until it fits one.`;
    return { manifest: null, problems: [problem("manifest-invalid", message, { value: name })] };
  }
  const manifest = { entity: spec.entity, source: source?.toUpperCase() ?? null, count: null, hash: null, line: null };
  const day = date && valueParser({ type: "date", format: date.format })(date.text);
  if (typeof day === "string") return { manifest: { ...manifest, from: day, date: day }, problems: [] };
  const finding =
    day instanceof Refusal ? `has "${date!.text}", which is not a real date as ${date!.format}` : "gives no date";
  return {
    manifest,
    problems: [problem("manifest-invalid", `The file's name ${finding}. Rename it.`, { value: name })],
  };
}

async function fromSidecar(path: string, specs: Specs, settings: ReadSettings): Promise<Identified | Reading> {
  const { head } = await withContent(openContent(path, settings.limits), async (content) => content);
  const found = await search(head, specs);
  const reading = found
    ? parseManifest(found.fields, null)
    : {
        manifest: null,
        problems: [problem("manifest-missing", "The control file holds no line ENTITY|DATE|COUNT|HASH.")],
      };
  const mayGrow = reading.problems.length > 0 && !/[\r\n]\0*\x1a?$/.test(head.toString("latin1").slice(-8));
  return mayGrow ? { extract: null, ...reading, cutShort: "its control file has no final line break" } : reading;
}

/** A file that its name identifies may still bring a manifest, as an exported one does, but only as its first line. */
function leads(found: Found, head: Buffer, specs: Specs): boolean {
  const above = [...headLines(head, found.encoding)].slice(0, found.line - 1);
  return (
    above.every(({ text }) => withoutPadding(text) === "") &&
    specs.entities.has(parseFeed(found.fields[0]!).entity) &&
    parseManifest(found.fields, null).manifest.date !== undefined
  );
}

function awaitedSidecar(name: string, spec: EntitySpec): Identified {
  const sidecar = sidecarName(name, spec)!;
  const message = `The control file ${sidecar} has not come. Have it sent, with this file again.`;
  const manifest = { entity: spec.entity };
  return {
    extract: null,
    manifest,
    problems: [problem("manifest-missing", message)],
    cutShort: `${sidecar} has not come`,
  };
}

async function identifyContent(
  content: Content,
  file: ExtractFile,
  specs: Specs,
  settings: ReadSettings,
): Promise<Identified> {
  const named = specsByName(file.name, specs);
  let found = await search(content.head, specs);
  if (found && named.length > 0 && !leads(found, content.head, specs)) found = null;
  if (file.sidecarPath !== undefined) found = null;

  let reading: Identified | Reading;
  if (file.sidecarPath !== undefined) reading = await fromSidecar(file.sidecarPath, specs, settings);
  else if (found) reading = parseManifest(found.fields, found.line);
  else if (named[0]?.spec.manifest?.sidecar !== undefined) return awaitedSidecar(file.name, named[0].spec);
  else if (named.length > 0) reading = fromName(file.name, named);
  else reading = { manifest: null, problems: [missingManifest(content, file.name, specs, settings.limits)] };
  if ("extract" in reading) return reading;

  const { manifest } = reading;
  const stranger = manifest?.entity === undefined ? null : feedProblem(manifest, specs);
  const problems = stranger ? [...reading.problems, stranger] : reading.problems;
  if (problems.length === 0) {
    return { extract: { file, manifest: manifest as Manifest, spec: specs.entities.get(manifest!.entity!)! } };
  }

  const fault = content.fault();
  if (fault)
    return {
      extract: null,
      manifest,
      problems: manifest ? [fault.problem, ...problems] : [fault.problem],
      cutShort: fault.cutShort,
    };
  const anyName = [...specs.entities.values()].find(
    ({ manifest: form }) => form?.sidecar !== undefined && form.name === undefined,
  );
  const mayGetSidecar =
    anyName && file.sidecarPath === undefined && named.length === 0 && !specs.entities.has(manifest?.entity ?? "");
  const cutShort = mayGetSidecar
    ? `${sidecarName(file.name, anyName)} has not come`
    : await whyCutShort(content, manifest, found?.bodyStart ?? 0);
  return { extract: null, manifest, problems, cutShort };
}

export async function identify(file: ExtractFile, specs: Specs, settings: ReadSettings): Promise<Identified> {
  return withContent(openContent(file.path, settings.limits), (content) =>
    identifyContent(content, file, specs, settings),
  );
}
