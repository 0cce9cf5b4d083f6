// A file that several entities share gets a record for each, so that every feed has its own files, archive and history.
// Their copies are links to the same bytes.
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { transaction } from "../control/control.js";
import { addFile, hasEverLoaded, sharesOf, updateFile, type FileRecord } from "../control/files.js";
import { rememberJoined } from "../control/joined-files.js";
import { deleteListed } from "../control/journal.js";
import { sharersOf, startedSharersOf, takesShare } from "../format/delivery/shares.js";
import { ERASED } from "../format/opening/folders.js";
import type { Home } from "../home/home.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import { copyTree, linkOrCopy, pathsIn } from "../system/file-tree.js";
import { groupBy } from "../values/group-by.js";
import { absorb } from "./join-sets.js";
import { heldPath, isAtHand, pathOf, SIDECAR } from "./places.js";

/** Returns each held delivery as the records of its shares, parents first. */
export async function splitBundles(home: Home, specs: Specs, held: FileRecord[]): Promise<FileRecord[][]> {
  const deliveries = groupBy(held, ({ bundle, key }) => bundle ?? key);
  if (![...specs.entities.values()].some(takesShare)) return [...deliveries.values()];

  const ranks = [...specs.entities.keys()];
  for (const shares of deliveries.values()) {
    const sharers = startedSharersOf(shares[0]!.name, specs, shares.find(({ date }) => date !== null)?.date);
    if (sharers.length === 0) continue;
    // Once `erase` has rewritten a file, each share's copy holds only its own records.
    const isWhole = ({ contents }: FileRecord) => !contents?.some((name) => name.startsWith(ERASED));
    if (shares.every((share) => share.loadId === null && isAtHand(home, share) && isWhole(share))) {
      await followEdits(home, shares);
      shares.push(...(await addShares(home, shares[0]!, sharers)));
      dropUnstarted(home, specs, shares, sharers);
    }
    shares.sort((a, b) => ranks.indexOf(a.entity!) - ranks.indexOf(b.entity!));
  }
  return [...deliveries.values()];
}

/** Also for a file that is retried after a spec was added for it. */
async function addShares(home: Home, record: FileRecord, sharers: EntitySpec[]): Promise<FileRecord[]> {
  const bundle = record.bundle ?? record.key;
  const own = record.bundle === null ? sharers[0]!.entity : record.entity;
  const known = record.bundle === null ? [own] : sharesOf(home, record).map(({ entity }) => entity);
  const { name, origin, size, sidecar, contents, entities, arrivedAt } = record;
  const added = sharers
    .filter(({ entity }) => !known.includes(entity))
    .map(({ entity }) => ({ entity, key: keyOfShare(bundle, entity), name, contents }))
    .map((share) => ({ ...share, path: heldPath(share) }));
  if (added.length === 0 && record.bundle !== null) return [];
  for (const { path } of added) await copyShare(home, record, join(home.dir, path));
  return transaction(home, () => {
    updateFile(home, record, { bundle, entity: own });
    return added.map((share) =>
      addFile(home, { ...share, status: "held", origin, size, sidecar, entities, arrivedAt, bundle }),
    );
  });
}

/** For a file that is retried after one of its specs was given a later `start`. Takes that share out of `shares`. */
function dropUnstarted(home: Home, specs: Specs, shares: FileRecord[], started: EntitySpec[]): void {
  const unstarted = sharersOf(shares[0]!.name, specs).filter((spec) => !started.includes(spec));
  const dropped = shares.filter(
    (share) => unstarted.some(({ entity }) => entity === share.entity) && !hasEverLoaded(home, share),
  );
  const kept = shares.filter((share) => !dropped.includes(share));
  if (dropped.length === 0 || kept.length === 0) return;
  transaction(home, () => {
    rememberJoined(home, kept[0]!, dropped);
    absorb(home, dropped);
  });
  deleteListed(home);
  shares.splice(0, shares.length, ...kept);
}

/** The same each time, so that what a crash left is written over. */
function keyOfShare(bundle: string, entity: string): string {
  const hex = createHash("sha256").update(`${bundle} ${entity}`).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

async function copyShare(home: Home, from: FileRecord, to: string): Promise<void> {
  for (const ending of from.sidecar === null ? [""] : [SIDECAR, ""])
    await copyTree(pathOf(home, from, ending)!, to + ending, linkOrCopy);
}

/** An admin may have mended one share's copy in the quarantine. All of them must read the same bytes. */
async function followEdits(home: Home, shares: FileRecord[]): Promise<void> {
  if (shares.length < 2) return;
  const copies = shares.map((share) => {
    const path = pathOf(home, share)!;
    const stats = pathsIn(path).map((each) => statSync(each));
    const changedAt = Math.max(statSync(path).mtimeMs, ...stats.map(({ mtimeMs }) => mtimeMs));
    return { share, path, changedAt, files: stats.map(({ ino }) => ino).join() };
  });
  const newest = copies.reduce((a, b) => (b.changedAt > a.changedAt ? b : a));
  for (const { path } of copies.filter(({ files }) => files !== newest.files))
    await copyShare(home, newest.share, path);
}
