// Which files are converted before they are read.
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { openHead, withContent } from "../bytes/content.js";
import { encodingOf } from "../bytes/encoding.js";
import { companionRole } from "../delivery/companions.js";
import type { ExtractFile, Manifest } from "../extract.js";
import { findManifest, parseManifest } from "../manifest.js";
import { dateInName, sequenceInName, specsByName } from "../names.js";

/** The spec whose converter a file needs. The entity's own export, which starts with a manifest line, needs none. */
export async function convertingSpec(file: ExtractFile, specs: Specs, limits: Limits): Promise<EntitySpec | null> {
  if (![...specs.entities.values()].some(({ convert }) => convert !== undefined)) return null;
  const spec = specsByName(file.name, specs).find(({ spec }) => spec.convert !== undefined)?.spec;
  if (!spec || companionRole(file.name, specs)) return null;
  const { head } = await withContent(openHead(file.path, limits), async (content) => content);
  const found = findManifest(head, await encodingOf(head, "utf-8"), () => false);
  const stated = found?.line === 1 ? parseManifest(found.fields, 1).manifest : null;
  return stated?.entity === spec.entity && stated.hash ? null : spec;
}

/** All that is known of a file that cannot be read yet. */
export function statedByName({ name, recorded }: ExtractFile, specs: Specs): Partial<Manifest> | null {
  const matches = specsByName(name, specs);
  const match = matches.find(({ spec }) => spec.entity === recorded?.entity) ?? matches[0];
  if (!match) return null;
  const { entity, manifest } = match.spec;
  const date = manifest!.date === "arrival" ? recorded?.date : match.date && dateInName(match.date);
  const sequence = sequenceInName(match) ?? recorded?.sequence;
  return { entity, source: match.source?.toUpperCase() ?? null, sequence, ...(date && { from: date, date }) };
}
