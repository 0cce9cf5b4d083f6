// A home's way to its target. It is bound to the first one that it loads into, and goes on only with one that holds
// everything that it has loaded.
import { readFact, writeFact } from "../control/facts.js";
import { lastLoadedFile, selectFiles } from "../control/files.js";
import { isBeingRepaired } from "../control/journal.js";
import { withCredential } from "../creds/store.js";
import { connect, targetConfig } from "../db/connect.js";
import type { Access, Database, TargetConfig } from "../db/database.js";
import type { Home } from "../home/home.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { lastLoad, loadOfFile } from "../warehouse/loads.js";
import { openTarget, type Target, targetIdOf } from "../warehouse/target.js";

const SQLITE = "SQLite under data/";

interface Binding {
  id: string;
  address: string;
}

/** `open` signs in with the target's credential, which is not sent again once it has been refused. */
async function withTargetConfig<T>(home: Home, open: (config: TargetConfig) => Promise<T>): Promise<T> {
  const { url, creds } = home.settings.target;
  // A server may have moved, which only its id can show. A change to or from SQLite is plain without connecting.
  const bound = readFact<Binding>(home, "target");
  if (bound && (bound.address === SQLITE) !== (url === undefined)) checkBinding(home, null);
  if (creds === undefined) return open(targetConfig(home.settings.target, home.folders.data));
  return withCredential(home, creds, ({ user, secret }) =>
    open(targetConfig(home.settings.target, home.folders.data, { user: user || undefined, password: secret })),
  );
}

export function connectToTarget(home: Home, access: Access): Promise<Database> {
  return withTargetConfig(home, (config) => connect(config, access));
}

function openUnchecked(home: Home): Promise<Target> {
  return withTargetConfig(home, openTarget);
}

/** A connection that sees `imp.` and `ods.` names, and can change nothing. */
export function connectToRead(home: Home): Promise<Database> {
  return connectToTarget(home, "read");
}

/** `db` is null where nothing has been loaded into the target yet. */
export async function withReader<Result>(home: Home, use: (db: Database | null) => Promise<Result>): Promise<Result> {
  const db = await connectToRead(home);
  try {
    const id = await targetIdOf(db);
    checkBinding(home, id);
    return await use(id === null ? null : db);
  } finally {
    await db.close();
  }
}

export async function withTarget<T>(home: Home, work: (target: Target) => Promise<T>, open = openHomeTarget) {
  const target = await open(home);
  try {
    return await work(target);
  } finally {
    await target.close();
  }
}

export async function openHomeTarget(home: Home): Promise<Target> {
  const target = await openUnchecked(home);
  try {
    checkBinding(home, target.id);
    bindTarget(home, target);
    return target;
  } catch (error) {
    await target.close();
    throw error;
  }
}

/** The one at the home's address, even if it has been deleted or swapped. The rebuild binds the home to it. */
export function openTargetToRebuild(home: Home): Promise<Target> {
  const isSameAddress = readFact<Binding>(home, "target")?.address === addressOf(home);
  return isSameAddress ? openUnchecked(home) : openHomeTarget(home);
}

/** `id` is null for a database that has none of the gateway's tables. */
function checkBinding(home: Home, id: string | null): void {
  const bound = readFact<Binding>(home, "target");
  if (!bound || bound.id === id || !mayHaveLoaded(home)) return;
  const address = addressOf(home);
  throw new UsageError(
    bound.address === address
      ? `The target, ${address}, is not the database that this home loaded into: that one was deleted or swapped. ` +
          `Put it back, or load the archive into this one with "gateway rebuild ENTITY" for each entity.`
      : `This home is bound to its target, ${bound.address}, and refuses another, ${address}. ` +
          `Put the target in gateway.yaml back, or use a new home for the new target.`,
  );
}

export function bindTarget(home: Home, { id }: Target): void {
  const bound = readFact<Binding>(home, "target");
  const address = addressOf(home);
  if (!bound || bound.id !== id || bound.address !== address) writeFact(home, "target", { id, address });
}

/** Refuses a target whose last load of a feed is not the home's, as in one that was restored from a backup. */
export async function checkUpToDate(home: Home, db: Database, feed: Feed): Promise<void> {
  // The target is ahead of the home's records from a repair's commit until it has filed its files away.
  if (isBeingRepaired(home, feed)) return;
  const outOfStep = (how: string, date: string, what: string) =>
    new UsageError(
      `The target ${how} the load of ${feedName(feed)} for ${date}, which this home ${what}. Was it restored from a backup? ` +
        `"gateway rebuild ${feed.entity}" brings it up to date.`,
    );
  const last = lastLoadedFile(home, feed);
  const theirs = await lastLoad(db, feed);
  if (last && last.key === theirs?.fileKey && last.loadId === theirs.id) return;
  if (last && (await loadOfFile(db, last.key))?.id !== last.loadId) throw outOfStep("lacks", last.date!, "made");
  const undone = "WHERE key = ? AND status NOT IN ('loaded', 'held')";
  if (theirs && selectFiles(home, undone, theirs.fileKey).length > 0)
    throw outOfStep("still holds", theirs.date, "undid");
}

/** A file in hand at a crash may have been committed. Until something has, a home can still be pointed elsewhere. */
function mayHaveLoaded(home: Home): boolean {
  const clause =
    "WHERE status IN ('loaded', 'duplicate', 'rewound') OR (status = 'held' AND (crashes > 0 OR replay IS NOT NULL)) LIMIT 1";
  return selectFiles(home, clause).length > 0;
}

function addressOf({ settings: { target } }: Home): string {
  if (target.url === undefined) return SQLITE;
  const { protocol, host, pathname } = new URL(target.url);
  return `${protocol}//${host}${pathname} (schema ${target.schemas.ods})`;
}
