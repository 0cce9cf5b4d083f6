// Gives the judge the parent rows that a file's lookups ask for.
import type { Database } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import type { FetchVersions } from "../judge/lookup.js";
import type { EntitySpec, LookupSpec, Specs } from "../spec/entity-spec.js";
import { readVersions } from "../warehouse/keys.js";
import { readShape } from "../warehouse/shape.js";
import type { LoadContext } from "./context.js";
import { sourcesSeen } from "./order.js";
import { withOwnRows } from "./own-rows.js";

export function parentsOf(spec: EntitySpec, specs: Specs): EntitySpec[] {
  return [...specs.entities.values()].filter(
    ({ entity }) => entity !== spec.entity && spec.lookups.some((lookup) => lookup.entity === entity),
  );
}

/** With no database, only the file's own rows are found. */
export async function withLookups<Result>(
  db: Database | null,
  extract: Extract,
  context: LoadContext,
  use: (fetch: FetchVersions) => Promise<Result>,
): Promise<Result> {
  const { spec, manifest } = extract;
  const byName = new Map(spec.lookups.map((lookup) => [lookup.name, lookup]));
  const shapes = new Map<string, EntitySpec | undefined>();
  for (const { entity } of spec.lookups)
    shapes.set(entity, db ? (await readShape(db, "ods", entity))?.spec : undefined);

  async function fromTarget({ entity, reads, asOf }: LookupSpec, keys: string[][]) {
    const parent = shapes.get(entity);
    if (!db || !parent) return [];
    const sources = sourcesSeen(context.specs.entities.get(entity) ?? parent, manifest.source);
    const at = asOf === "file" ? { date: manifest.date } : asOf === "latest" ? asOf : "always";
    return readVersions(db, { parent, sources, reads, at }, keys);
  }

  if (!shapes.has(spec.entity)) return use((name, keys) => fromTarget(byName.get(name)!, keys));
  return withOwnRows(extract, context, (fromFile) =>
    use(async (name, keys) => {
      const lookup = byName.get(name)!;
      if (lookup.entity !== spec.entity) return fromTarget(lookup, keys);
      // A snapshot is the whole set: what it leaves out is gone.
      return [...(await fromFile(lookup, keys)), ...(spec.mode === "snapshot" ? [] : await fromTarget(lookup, keys))];
    }),
  );
}
