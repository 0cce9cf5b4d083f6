// The files that make up a delivery, and the other entities' shares of it.
import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { sharesOf, type FileRecord } from "../../control/files.js";
import { deliveryById } from "../../control/joined-files.js";
import { foldersOf } from "../../format/delivery/companions.js";
import { MEND_LOG } from "../../format/mend/log.js";
import type { Home } from "../../home/home.js";
import { pathOf } from "../../intake/places.js";
import { shareAtFault } from "../../intake/report/next-steps.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { filesBelow } from "../../system/file-tree.js";
import type { Problem } from "../../values/problem.js";
import { setOf } from "../waiting-sets.js";
import { rowOf } from "./file-rows.js";
import { setsOf, type ViewerContext } from "./viewer.js";

interface Member {
  name: string;
  size: number | null;
  /** Set for one that has a record of its own, since the rest of the delivery has not come. */
  id?: number;
  isAtHand: boolean;
  /** How many of the listed problems are in it. */
  problems: number;
}

/** Those with problems come first. None for a delivery of one file. */
export function membersOf(viewer: ViewerContext, record: FileRecord, problems: Problem[]): Member[] {
  const waiting = setOf(setsOf(viewer), record)?.files ?? [];
  if (waiting.length > 1)
    return waiting.map(({ id, name, size, status }) => ({ id, name, size, isAtHand: status === "held", problems: 0 }));
  const folder = record.contents && pathOf(viewer.home, record);
  const stored = folder && existsSync(folder) ? filesBelow(folder) : null;
  const counts = new Map<string | undefined, number>();
  for (const { file } of problems) counts.set(file, (counts.get(file) ?? 0) + 1);
  return (stored ?? record.contents ?? [])
    .filter((name) => name !== MEND_LOG)
    .map((name) => ({
      name,
      size: stored && (statSync(join(folder!, name), { throwIfNoEntry: false })?.size ?? null),
      isAtHand: stored !== null,
      problems: counts.get(name) ?? 0,
    }))
    .sort(
      (a, b) => Math.sign(b.problems) - Math.sign(a.problems) || a.name.localeCompare(b.name, "en", { numeric: true }),
    );
}

/** The pattern of the folders that a spec's files come in, if they do. */
export const folderPatternOf = (spec: EntitySpec): string | undefined =>
  foldersOf(spec).find((folder) => folder !== ".");

export function sharesBeside(viewer: ViewerContext, record: FileRecord) {
  const atFault = shareAtFault(viewer.home, record);
  return sharesOf(viewer.home, record)
    .filter(({ id }) => id !== record.id)
    .map((share) => ({ ...rowOf(viewer, share), isAtFault: share.id === atFault?.id }));
}

/**
 * Where a file that has been taken lies now, or the `member` of a delivery of several. The path is null while it is
 * arriving, and once it has been pruned. Null where there is no such file.
 */
export function storedFile(home: Home, id: number, member?: string) {
  const record = deliveryById(home, id);
  if (!record) return null;
  const path = record.status === "arriving" ? null : pathOf(home, record);
  const whole = { id: record.id, name: posix.basename(record.name), path, isFolder: record.contents !== null };
  if (member === undefined || path === null) return whole;
  if (!whole.isFolder || !existsSync(path) || !filesBelow(path).includes(member)) return null;
  return { id: record.id, name: posix.basename(member), path: join(path, member), isFolder: false };
}
