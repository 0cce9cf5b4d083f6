import { readdirSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../values/errors.js";
import type { EntitySpec, Specs } from "./entity-spec.js";
import { checkExpressions } from "./entity/check-expressions.js";
import { checkPersonal } from "./entity/check-personal.js";
import { readEntity, type Draft } from "./entity/read-entity.js";
import { parentsNamedIn, readLookups } from "./entity/read-lookups.js";
import { tablesOf } from "./entity/table-names.js";
import type { Settings } from "./settings.js";
import { withoutLookups } from "./without-lookups.js";
import { nameIn } from "./yaml/file.js";
import { didYouMean } from "./yaml/messages.js";

/** Every spec of a home. A broken one stops only itself and the entities that look it up. */
export function readSpecs(homeDir: string, settings: Settings): Specs {
  const specs: Specs = { entities: new Map(), broken: [] };
  const drafts: Draft[] = [];
  for (const name of readdirSync(join(homeDir, "spec")).filter(isSpecName).sort()) {
    const path = join(homeDir, "spec", name);
    try {
      drafts.push(readEntity(path, `spec/${name}`, settings));
    } catch (error) {
      noteBroken(specs, `spec/${name}`, nameIn(path, "entity"), error);
    }
  }
  const sound = withoutClashes(drafts, specs);
  for (const draft of sound.values()) link(draft, sound, specs, []);
  specs.broken.sort((a, b) => (a.file < b.file ? -1 : 1));
  return specs;
}

/** One spec on its own. `leftOut` names what cannot run without the other specs or the settings. */
export function readSpecFile(path: string, settings?: Settings): EntitySpec & { leftOut: string[] } {
  const draft = readEntity(path, path, settings);
  const { spec, leftOut } = withoutLookups(draft.spec, [...(draft.file.value.lookups?.keys() ?? [])]);
  leftOut.unshift(...new Set(parentsNamedIn(draft.file).map(({ entity }) => `lookup of ${entity}`)));
  const { calendar } = draft.file.value;
  if (spec.calendar.name === "any" && calendar !== "any") leftOut.push(`calendar ${String(calendar)}`);
  return { ...asJson(checkPersonal(draft.file, checkExpressions(draft.file, spec))), leftOut };
}

/** Editors keep their drafts and locks under names that start with a dot or a tilde. */
export function isSpecName(name: string): boolean {
  return /^[^.~].*\.ya?ml$/i.test(name);
}

function noteBroken(specs: Specs, file: string, entity: string | null, error: unknown): void {
  if (!(error instanceof UsageError)) throw error;
  specs.broken.push({ file, entity, message: error.message });
}

/** Of two specs for one entity or table, neither is used: nothing says which is meant. */
function withoutClashes(drafts: Draft[], specs: Specs): Map<string, Draft> {
  const owners = new Map<string, EntitySpec[]>();
  for (const { spec } of drafts) {
    for (const table of tablesOf(spec)) owners.set(table, [...(owners.get(table) ?? []), spec]);
  }
  const unread = [...specs.broken];
  const sound = new Map<string, Draft>();
  for (const draft of drafts) {
    const { file, spec } = draft;
    const rival =
      tablesOf(spec)
        .flatMap((table) => owners.get(table)!)
        .find((other) => other !== spec) ?? unread.find((other) => other.entity === spec.entity);
    if (!rival) {
      sound.set(spec.entity, draft);
      continue;
    }
    const message =
      rival.entity === spec.entity
        ? `${spec.entity} has another spec, ${rival.file}. Remove one.`
        : `${spec.entity} needs a table of the same name as ${rival.entity} in ${rival.file} does. Rename one.`;
    noteBroken(specs, spec.file, spec.entity, file.errorAt(["entity"], message));
  }
  return sound;
}

/** Adds a draft to the specs after its parents. `children` are the entities that wait for it, outermost first. */
function link(draft: Draft, drafts: Map<string, Draft>, specs: Specs, children: string[]): void {
  const { file, spec } = draft;
  const isBroken = (entity: string) => specs.broken.find((broken) => broken.entity === entity);
  if (specs.entities.has(spec.entity) || isBroken(spec.entity)) return;
  const chain = [...children, spec.entity];
  try {
    for (const { entity, path } of parentsNamedIn(file).filter((parent) => parent.entity !== spec.entity)) {
      if (children.includes(entity)) {
        const cycle = [...chain.slice(chain.indexOf(entity)), entity].join(" > ");
        throw file.errorAt(path, `the lookups ${cycle} form a cycle, so none could load first. Remove one.`);
      }
      const parent = drafts.get(entity);
      if (parent) link(parent, drafts, specs, chain);
      if (specs.entities.has(entity)) continue;
      const broken = isBroken(entity);
      if (broken) throw file.errorAt(path, `${entity} cannot be looked up until ${broken.file} is mended.`);
      throw file.errorAt(path, `there is no spec for the entity ${entity}.${didYouMean(entity, drafts.keys())}`);
    }
    const lookups = readLookups(draft, (entity) => drafts.get(entity)!.spec);
    specs.entities.set(spec.entity, asJson(checkPersonal(file, checkExpressions(file, { ...spec, lookups }))));
  } catch (error) {
    noteBroken(specs, spec.file, spec.entity, error);
  }
}

/** Drops what is undefined, so that a spec equals its recorded copy. */
function asJson(spec: EntitySpec): EntitySpec {
  return JSON.parse(JSON.stringify(spec));
}
