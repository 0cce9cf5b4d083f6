// Where a load finds the rows before it, and adds its own: the target, or a scratch database that replays past loads.
import type { Database, Dialect } from "../db/database.js";
import type { Changes } from "../judge/judge-file.js";
import { versionBatches } from "../judge/diff/version-list.js";
import { selectRows } from "../judge/judged-rows.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import { thresholds } from "../values/thresholds.js";
import { closeVersions, openVersions, recordRejects } from "../warehouse/apply.js";
import type { StoredBaseline } from "../warehouse/baseline.js";
import { recordClosings } from "../warehouse/closings.js";
import type { Key } from "../warehouse/keys.js";
import { recordLoad, type Load, type NewLoad } from "../warehouse/loads.js";
import { recordParts } from "../warehouse/parts.js";
import { recordProfile, type RecordedProfile } from "../warehouse/profiles.js";

export interface History {
  /** Holds the versions and the ledger. */
  db: Database;
  /** Nobody can have changed a scratch database's rows by hand. */
  isScratch: boolean;
  /** The real target's, whose limits apply to a replay too. */
  targetDialect: Dialect;
  /** Another database whose minted ids stand. */
  earlierIds?: Database;
  /** The database in which to look up an entity's rows. */
  holderOf(entity: string): Database;
  /** For a replay: the target, and the feed's last load there that the repair keeps. */
  keptOf?(feed: Feed): { db: Database; load: Load } | null;
  /** For a database that fetches its rows on demand: brings in the feed's current rows with these keys, or all. */
  fetchCurrent?(feed: Feed, keys: Key[] | null): Promise<void>;
}

export function targetHistory(db: Database): History {
  return { db, isScratch: false, targetDialect: db.dialect, holderOf: () => db };
}

/** A delivery that has been judged, and may load. */
export interface AcceptedLoad {
  spec: EntitySpec;
  load: NewLoad;
  previous: Load | null;
  changes: Changes;
  baseline: StoredBaseline;
  profile?: RecordedProfile;
}

/** Writes the versions, the baseline, the rejects, the profile and the ledger row, in the caller's transaction. */
export async function writeHistory({ db, earlierIds }: History, accepted: AcceptedLoad) {
  const { spec, load, previous, changes, baseline } = accepted;
  const { rows } = changes;
  const closed = () => versionBatches(changes.closed, thresholds.versionsClosed);
  await closeVersions(db, spec, load.date, closed());
  if (previous?.date === load.date) await recordClosings(db, load.id, closed());
  await openVersions(db, spec, load, {
    count: changes.opened,
    rowsBefore: baseline.rows,
    blocks: selectRows(rows, "opened"),
    earlierIds,
  });
  await baseline.update({ ...changes.baseline, load, closed: closed() });
  await recordRejects(db, load.id, changes.problems);
  await recordParts(db, load.id, changes.parts);
  if (accepted.profile) await recordProfile(db, load.id, accepted.profile);
  await recordLoad(db, spec, load);
}
