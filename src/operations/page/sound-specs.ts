// A typo in a spec must not take its feeds off the page or out of the metrics, so its last sound version stands in.
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";

export interface ShownSpecs {
  /** For showing feeds only. No file is judged by these. */
  specs: Specs;
  /** Why a spec cannot be read, by its entity. */
  specErrors: Map<string, string>;
}

/** The function that it returns is given today's specs, and those that broken ones last loaded under. */
export function keepSoundSpecs(first: Specs): (specs: Specs, lastLoaded: EntitySpec[]) => ShownSpecs {
  const sound = new Map(first.entities);
  return ({ entities, broken }, lastLoaded) => {
    for (const spec of lastLoaded) if (!sound.has(spec.entity)) sound.set(spec.entity, spec);
    for (const spec of entities.values()) sound.set(spec.entity, spec);
    const shown: ShownSpecs = { specs: { entities: new Map(entities), broken: [] }, specErrors: new Map() };
    for (const each of broken) {
      const entity = each.entity ?? [...sound.values()].findLast(({ file }) => file === each.file)?.entity;
      if (entity === undefined || entities.has(entity)) continue;
      shown.specErrors.set(entity, each.message);
      if (sound.has(entity)) shown.specs.entities.set(entity, sound.get(entity)!);
    }
    return shown;
  };
}
