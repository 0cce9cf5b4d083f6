// A home's way to its target. It is bound to the first one that it loads into, and goes on only with one that holds
// everything that it has loaded.
import { transaction } from "../control/control.js";
import { recordDecision, type Decision } from "../control/decisions.js";
import { readFact, writeFact } from "../control/facts.js";
import { lastLoadedFile, selectFiles } from "../control/files.js";
import { isBeingRepaired } from "../control/journal.js";
import { withCredential } from "../creds/store.js";
import { connect, targetConfig } from "../db/connect.js";
import type { Access, Database, TargetConfig } from "../db/database.js";
import type { Home } from "../home/home.js";
import { readSettings } from "../spec/settings.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { lastLoad, loadOfFile } from "../warehouse/loads.js";
import { openTarget, type Target, targetIdOf } from "../warehouse/target.js";

const SQLITE = "SQLite under data/";

interface Binding {
  id: string;
  address: string;
  /** Another target that a move has proved equal. It stays so only until this one is next opened for writing. */
  offered?: { id: string; decision: Omit<Decision, "at"> };
}

async function withTargetConfig<T>(home: Home, open: (config: TargetConfig) => Promise<T>): Promise<T> {
  const { url } = home.settings.target;
  // A server may have moved, which only its id can show. A change to or from SQLite is plain without connecting.
  const bound = readFact<Binding>(home, "target");
  if (bound && !bound.offered && (bound.address === SQLITE) !== (url === undefined)) checkBinding(home, null);
  return withLogin(home, open);
}

/** `open` signs in with the target's credential, which is not sent again once it has been refused. */
export function withLogin<T>(home: Home, open: (config: TargetConfig) => Promise<T>): Promise<T> {
  const { creds } = home.settings.target;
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
export function checkBinding(home: Home, id: string | null): void {
  const bound = readFact<Binding>(home, "target");
  if (!bound || bound.id === id || bound.offered?.id === id || !mayHaveLoaded(home)) return;
  const address = addressOf(home);
  throw new UsageError(
    bound.address === address
      ? `The target, ${address}, is not the database that this home loaded into: that one was deleted or swapped. ` +
          `Put it back, or load the archive into this one with "gateway rebuild ENTITY" for each entity.`
      : `This home is bound to its target, ${bound.address}, and refuses another, ${address}. ` +
          `Put the target in gateway.yaml back. To take the history to a new server, then run: gateway move --to URL`,
  );
}

export function bindTarget(home: Home, { id }: Target): void {
  const bound = readFact<Binding>(home, "target");
  const address = addressOf(home);
  if (bound?.id === id && bound.address === address && !bound.offered) return;
  transaction(home, () => {
    if (bound?.offered?.id === id) recordDecision(home, bound.offered.decision);
    writeFact(home, "target", { id, address });
  });
}

/** Lets the home bind itself to `next`, which equals `present`. `home` has the settings of that one. */
export function offerTarget(home: Home, present: string, next: Target, decision: Omit<Decision, "at">): void {
  const binding: Binding = { id: present, address: addressOf(home), offered: { id: next.id, decision } };
  writeFact(home, "target", binding);
}

export function isBoundToSqlite(home: Home): boolean {
  return readFact<Binding>(home, "target")?.address === SQLITE && mayHaveLoaded(home);
}

/** For a command that has been waiting, perhaps for the `load` lock that a move held. */
export function afterAnyMove(home: Home): Home {
  const bound = readFact<Binding>(home, "target");
  if (!bound || (bound.address === addressOf(home) && !bound.offered)) return home;
  return { ...home, settings: { ...home.settings, target: readSettings(home.dir).target } };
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

export function addressOf({ settings: { target } }: Home): string {
  if (target.url === undefined) return SQLITE;
  const { protocol, host, pathname } = new URL(target.url);
  return `${protocol}//${host}${pathname} (schema ${target.schemas.ods})`;
}
