// The two ends of a move.
import type { Database } from "../../db/database.js";
import type { Home } from "../../home/home.js";
import { addressOf, checkBinding, connectToRead, isBoundToSqlite } from "../../intake/home-target.js";
import { homeAt, type Destination } from "../../move/new-settings.js";
import { connectionsOf } from "../../spec/jobs/job-spec.js";
import { readSpecs } from "../../spec/read-specs.js";
import { UsageError } from "../../values/errors.js";
import { targetIdOf } from "../../warehouse/target.js";
import { jobsOf } from "../jobs/find.js";

/** One home, with the settings of each target. */
export interface Homes {
  old: Home;
  new: Home;
}

/** Throws where a spec that the old engine takes would not suit the new one. */
export function bothHomes(home: Home, destination: Destination): Homes {
  // An admin who starts by changing gateway.yaml is refused, and sent here. Only SQLite can be found without that file.
  const sqlite = { ...home.settings.target, engine: "sqlite", url: undefined, creds: undefined } as const;
  const old = isBoundToSqlite(home) ? { ...home, settings: { ...home.settings, target: sqlite } } : home;
  const moved = homeAt(home, destination);
  const known = readSpecs(home.dir, old.settings).broken.map(({ file }) => file);
  const unfit = readSpecs(home.dir, moved.settings).broken.find(({ file }) => !known.includes(file));
  if (unfit) {
    throw new UsageError(
      `A spec would not suit the new target. ${unfit.message} Then rebuild its entity, and move again.`,
    );
  }
  return { old, new: moved };
}

export async function withOldTarget<T>(home: Home, use: (db: Database) => Promise<T>): Promise<T> {
  const db = await connectToRead(home);
  try {
    checkBinding(home, await targetIdOf(db));
    return await use(db);
  } finally {
    await db.close();
  }
}

/** Throws for the same database under another name, or a copy that was made with the server's own tools. */
export async function isThereAlready(homes: Homes, from: Database, to: Database): Promise<boolean> {
  if (addressOf(homes.old) === addressOf(homes.new)) return true;
  const id = await targetIdOf(to);
  if (id === null || id !== (await targetIdOf(from))) return false;
  throw new UsageError(
    `${addressOf(homes.new)} is this home's target under another name, or a restored backup of it, so there is ` +
      "nothing to copy. To use that address, put it in gateway.yaml.",
  );
}

/** The jobs that send SQL of their own to the target. */
export function jobsOnTarget(home: Home): string[] {
  return [...jobsOf(home).jobs.values()]
    .filter(({ ready, steps }) =>
      [ready.query?.connection, ...steps.flatMap(connectionsOf)].some((each) => each?.url === null),
    )
    .map(({ job }) => job);
}
