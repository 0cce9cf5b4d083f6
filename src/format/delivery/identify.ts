// What a delivery is: its spec, date and number and, where it has several files, its parts.
import { type EntitySpec, type Specs, specsOfOne } from "../../spec/entity-spec.js";
import { isStatedInside } from "../../spec/line-pattern.js";
import type { Erasure } from "../../values/erasure.js";
import { problem, type Problem } from "../../values/problem.js";
import { START_OF_DATE } from "../../values/slot.js";
import { identifyErased } from "../erased/note.js";
import type { Extract, ExtractFile, Manifest, ReadSettings } from "../extract.js";
import { identify, type Identified } from "../identify.js";
import { identifyCopy, withAdded } from "../mend/copy.js";
import { readingMended } from "../mend/log.js";
import { matchName, sequenceInName, sidecarRole, specsByName } from "../names.js";
import { readingOpened } from "../opening/opened.js";
import { companionName } from "./companions.js";
import { partsProblems, wholeManifest } from "./parts.js";
import { awaitedIn, fileSets, isInParts, nameKey, type FileSet } from "./sets.js";
import { sharersOf } from "./shares.js";

const refused = (manifest: Partial<Manifest> | null, problems: Problem[]): Identified => ({
  extract: null,
  manifest,
  problems,
  cutShort: null,
});

/** A file that several entities share is identified as the share that is on record, or else as the first. */
export async function identifyDelivery(stored: ExtractFile, specs: Specs, settings: ReadSettings): Promise<Identified> {
  const { delivery: file, added } = readingMended(stored);
  const sharers = sharersOf(file.name, specs);
  const own = sharers.find(({ entity }) => entity === file.recorded?.entity) ?? sharers[0];
  const among = own ? specsOfOne(own) : specs;
  const identity = await (file.contents
    ? identifySet(readingOpened(file), among, specs, settings)
    : identifyOne(file, among, settings));
  if (!identity.extract)
    return own ? { ...identity, manifest: { ...identity.manifest, entity: own.entity } } : identity;
  const takenByOthers = sharers.flatMap((spec) => (spec === own ? [] : (spec.records?.take ?? [])));
  const extract = await withAdded(identity.extract, added, stored, settings);
  const erasures = erasuresFor(extract.spec, settings);
  return {
    extract: {
      ...withArrivalOrder(extract, file),
      ...(own && { takenByOthers }),
      ...(erasures.length > 0 && { erasures }),
    },
  };
}

function erasuresFor({ entity, lookups }: EntitySpec, settings: ReadSettings): Erasure[] {
  const entities = [entity, ...lookups.map((lookup) => lookup.entity)];
  return settings.erasures?.().filter((erasure) => entities.includes(erasure.entity)) ?? [];
}

/** A name may give the number that a manifest line lacks, and says whether the file is a full one. */
async function identifyOne(file: ExtractFile, specs: Specs, settings: ReadSettings): Promise<Identified> {
  const copied = specs.entities.get(file.mend?.copy?.heading.entity ?? "");
  const known = copied ? await identifyCopy(file, copied, settings) : identifyErased(file, specs);
  const identity: Identified = known ? { extract: known } : await identify(file, specs, settings);
  const match = identity.extract && matchName(file.name, identity.extract.spec);
  if (!match) return identity;
  const { manifest } = identity.extract;
  const named = sequenceInName(match);
  const sequence = manifest.sequence ?? named;
  if (named !== null && named !== sequence) {
    const message = `The file's name gives the number ${named}, and its manifest gives ${sequence}. Ask the sender which is right.`;
    return refused(manifest, [problem("manifest-invalid", message, { line: manifest.line, cause: "numbers differ" })]);
  }
  const more = { ...(sequence !== null && { sequence }), ...(match.isFull && { isFull: true }) };
  return { extract: { ...identity.extract, manifest: { ...manifest, ...more } } };
}

/** Whether a spec's files state their own numbers, where it has any. */
export const isNumbered = (spec: EntitySpec): boolean =>
  spec.sequence !== "any" || isStatedInside(spec, "seq") || /\{(seq|date:[^}]*[Hh])/.test(spec.manifest?.name ?? "");

function withArrivalOrder(extract: Extract, { recorded }: ExtractFile): Extract {
  const { spec, manifest } = extract;
  if (spec.sequence === undefined || manifest.sequence != null) return extract;
  const given = isNumbered(spec)
    ? { sequence: manifest.isFull ? START_OF_DATE : null }
    : { sequence: recorded?.sequence ?? null, isByArrival: true };
  return { ...extract, manifest: { ...manifest, ...given } };
}

/** `specs` may be just one of `all`, any of which may ask for a checksum or a marker. */
async function identifySet(folder: ExtractFile, specs: Specs, all: Specs, settings: ReadSettings): Promise<Identified> {
  const contents = new Map(folder.contents!.map((file) => [nameKey(file.name), file]));
  const roles = new Map(folder.contents!.map((file) => [file, sidecarRole(file.name, specs) ?? { sidecar: "" }]));
  const files = [...roles].flatMap(([file, role]) => {
    if (!("sidecar" in role)) return [];
    return { ...file, sidecarPath: contents.get(nameKey(role.sidecar))?.path, recorded: folder.recorded };
  });
  const { sets } = fileSets(files, all);
  const set = sets.find(({ data }) => data.some(({ file }) => file.name === folder.name)) ?? sets[0];
  // Its spec may have stopped asking for a checksum or a marker.
  const single = files.find(({ name }) => name === folder.name);
  if (!set)
    return single && files.filter(({ name }) => specsByName(name, specs).length > 0).length <= 1
      ? identifyOne(single, specs, settings)
      : refused(null, [
          problem("manifest-missing", "These files came as one delivery, and no spec's manifest.name takes them so."),
        ]);

  const parts: Extract[] = [];
  for (const { file } of set.data) {
    const identity = await identifyOne(file, specs, settings);
    if (!identity.extract) {
      const problems = identity.problems.map((each) => (isInParts(set) ? { ...each, file: file.name } : each));
      return refused({ ...identity.manifest, ...statedByNames(set) }, problems);
    }
    const checksum = companionName(file.name, specsByName(file.name, all), "checksum");
    parts.push({ ...identity.extract, checksum: contents.get(nameKey(checksum ?? "")) });
  }
  const problems = [...lacking(set), ...(isInParts(set) ? partsProblems(set, parts) : [])];
  if (problems.length > 0) return refused({ ...parts[0]!.manifest, count: null, hash: null }, problems);
  if (!isInParts(set)) return { extract: parts[0]! };
  const spec: EntitySpec = parts[0]!.spec;
  const manifest = await wholeManifest(set, parts, all, settings);
  // A marker's count is of the parts as they came.
  if (parts.some(({ file: { mend } }) => mend?.copy)) manifest.count = null;
  return { extract: { file: folder, spec, manifest, parts } };
}

function statedByNames({ feed, slot: { date, sequence } }: FileSet<ExtractFile>): Partial<Manifest> {
  return { source: feed.source, ...(date !== null && { from: date, date, sequence }), count: null, hash: null };
}

/** A single file that an admin hands in needs no marker, and a corrected copy of one no checksum. */
function lacking(set: FileSet<ExtractFile>): Problem[] {
  if (!isInParts(set) && set.data[0]!.file.mend?.copy) return [];
  const awaited = awaitedIn(set, isInParts(set) ? ["checksum", "done"] : ["checksum"]);
  if (awaited === null) return [];
  const message = `This delivery lacks ${awaited}. Have its files sent again.`;
  return [problem("manifest-missing", message, { cause: "not the whole delivery" })];
}
