// How audits and exports see the target: through a connection that can change nothing, at one moment.
import type { Database } from "../db/database.js";
import type { Home } from "../home/home.js";
import { withReader } from "../intake/home-target.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { parseFeed } from "../values/feed.js";
import { closest } from "../values/spelling.js";
import { lockEntity, readShape } from "../warehouse/shape.js";

/** `shape` is the spec that the entity's tables have their shape from. No repair changes them meanwhile. */
export function withEntity<Result>(
  home: Home,
  entity: string,
  use: (db: Database, shape: EntitySpec) => Promise<Result>,
  whenEmpty: () => Result = () => nothingLoaded(entity),
): Promise<Result> {
  return withReader(home, async (db) => {
    // The lock comes before the snapshot: a table that is rewritten during the wait looks empty to an older snapshot.
    if (db) await lockEntity(db, "ods", entity, "shared");
    await db?.begin();
    const shape = db && (await readShape(db, "ods", entity));
    return db && shape ? use(db, shape.spec) : whenEmpty();
  });
}

export function nothingLoaded(feed: string): never {
  throw new UsageError(`${feed} has loaded nothing yet. "gateway status" shows where it stands.`);
}

function unknown(what: string, name: string, known: string[]): UsageError {
  const near = closest(name, known);
  return new UsageError(
    `${what} "${name}". ${near ? `Did you mean ${near}?` : `There are: ${known.join(", ") || "none"}.`}`,
  );
}

/** The spec, and the source if any, of an `ENTITY` or `ENTITY@SOURCE` that an admin typed. */
export function namedFeed(specs: Specs, name: string): { spec: EntitySpec; source: string | null } {
  const { entity, source } = parseFeed(name);
  const spec = specs.entities.get(entity);
  const broken = specs.broken.find((file) => file.entity === entity);
  if (!spec)
    throw broken
      ? new UsageError(broken.message)
      : unknown("No spec has the entity", entity, [...specs.entities.keys()]);
  if (source !== null && !spec.sources?.includes(source))
    throw unknown(`${entity} has no source`, source, spec.sources ?? []);
  return { spec, source };
}
