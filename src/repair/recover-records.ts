// A control.db that was restored or lost knows nothing of the files that came or moved since. The folders do: the
// archive keeps the files that are in force apart, and each name holds its file's id or key. Needs the `load` lock.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { statement, transaction } from "../control/control.js";
import { addFile, selectFiles, updateFile, type FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import { pathPart } from "../home/path-part.js";
import { FOLDER, isAmongLoaded, isAtHand, REPORT, setStatus, SIDECAR, storedName } from "../intake/places.js";
import type { Specs } from "../spec/entity-spec.js";
import { filesBelow, relativeName, sizeOfTree } from "../system/file-tree.js";
import { feedName, type Feed } from "../values/feed.js";
import { WAIVABLE_CODES } from "../values/problem.js";
import { loadInSlot, specOfLoad } from "../warehouse/loads.js";
import { readUnder } from "./needed-files.js";
import { fileOfLoad, type RepairContext } from "./plan.js";

const KEY = "(?<key>[0-9a-f-]{36})-";
const SLOT = String.raw`(?<date>\d{4}-\d\d-\d\d)(_(?<sequence>\d+))?`;
const PLACES = [
  new RegExp(`^archive/(?<feed>[^/]+)/([^/]+/)*(${SLOT}-)?(?<id>\\d+)-(${KEY})?(?<name>[^/]+)$`),
  new RegExp(`^quarantine/(?<id>\\d+)-(${KEY})?(?<name>[^/]+)$`),
  new RegExp(`^data/held/${KEY}(?<name>[^/]+)$`),
];

type Stray = { path: string; name: string } & Partial<Record<"feed" | "date" | "sequence" | "id" | "key", string>>;

export async function recoverRecords(context: RepairContext): Promise<void> {
  const { home } = context;
  const strays = straysOf(home);
  // First, so that the date of a file that has since been replaced is free for the one that replaced it.
  for (const stray of strays.filter((found) => !isInForce(found))) recoverOther(home, stray);
  for (const stray of strays.filter(isInForce)) await recoverLoaded(context, stray);
}

const isInForce = ({ path, date }: Stray) => date !== undefined && isAmongLoaded(path);

/** The files that lie where the gateway puts them, and that no record points to. The newest first. */
function straysOf(home: Home): Stray[] {
  const paths = new Set(
    [home.folders.archive, home.folders.quarantine, home.folders.held]
      .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map((entry) => relativeName(home.dir, join(entry.parentPath, entry.name)))
      // The files of one delivery stand for the folder that holds them.
      .map((path) => (path.includes(`${FOLDER}/`) ? path.slice(0, path.indexOf(`${FOLDER}/`) + FOLDER.length) : path)),
  );
  // Read after the listing: a file that is just being taken from an inbox has its record first.
  const known = new Set(statement(home, "SELECT path FROM files UNION SELECT movingFrom FROM files").pluck().all());
  const isCompanion = (path: string) =>
    path.endsWith(".part") ||
    [SIDECAR, REPORT].some((ending) => {
      const owner = path.slice(0, -ending.length);
      return path.endsWith(ending) && (paths.has(owner) || known.has(owner));
    });
  return [...paths]
    .filter((path) => !known.has(path) && !isCompanion(path))
    .flatMap((path) => {
      const parts = PLACES.map((place) => place.exec(path)?.groups).find(Boolean);
      return parts ? [{ ...parts, path } as Stray] : [];
    })
    .filter((stray) => !isCopy(home, stray))
    .sort((a, b) => Number(b.id ?? 0) - Number(a.id ?? 0));
}

/** An admin's or an editor's copy of a file that is on record, such as `7-cust.txt.bak`. */
function isCopy(home: Home, { id, key, date }: Stray): boolean {
  return recordsNamedBy(home, { id, key }).some(
    (record) => isAtHand(home, record) && (date === undefined || date === record.date),
  );
}

function recordsNamedBy(home: Home, { id, key }: Pick<Stray, "id" | "key">): FileRecord[] {
  return selectFiles(home, "WHERE (id = ? OR key = ?) AND status <> 'arriving'", Number(id ?? 0), key ?? "");
}

/** The record from before the file moved, if there is one. */
function recordOf(home: Home, stray: Stray): FileRecord | undefined {
  return recordsNamedBy(home, stray).find((record) => storedName(record) === stray.name && !isAtHand(home, record));
}

function newRecord(home: Home, { path, name }: Stray, status: FileRecord["status"]): FileRecord {
  const origin = join(home.dir, path);
  const sidecar = existsSync(origin + SIDECAR) ? name + SIDECAR : null;
  const contents = statSync(origin).isDirectory() ? filesBelow(origin) : null;
  const named = contents?.find((each) => pathPart(each) + FOLDER === name) ?? name;
  return addFile(home, { name: named, origin, path, sidecar, contents, status, size: sizeOfTree(origin) });
}

/** One that was waiting is judged again. One that has left the tables is recorded so. */
function recoverOther(home: Home, stray: Stray): void {
  const { path } = stray;
  const known = recordOf(home, stray);
  transaction(home, () => {
    if (!path.startsWith("archive/")) {
      const record = known ?? newRecord(home, stray, "held");
      updateFile(home, record, { path, movingFrom: null });
      return setStatus(home, record, "held");
    }
    if (!known) return;
    const isWaiting = known.status === "held" || known.status === "quarantined";
    const status = known.status === "loaded" ? "rewound" : isWaiting ? "discarded" : known.status;
    updateFile(home, known, { path, movingFrom: null, status, replay: null });
  });
}

async function recoverLoaded({ home, specs, db }: RepairContext, stray: Stray): Promise<void> {
  const [feed, date] = [feedOfFolder(specs, stray.feed!), stray.date!];
  const known = recordOf(home, stray);
  // A pruned file that has been put back.
  if (known?.status === "loaded") return updateFile(home, known, { path: stray.path });
  const slot = { date, sequence: stray.sequence === undefined ? null : Number(stray.sequence) };
  const isTaken = "WHERE status = 'loaded' AND entity = ? AND source IS ? AND date = ? AND sequence IS ?";
  if (!feed || selectFiles(home, isTaken, feed.entity, feed.source, date, slot.sequence).length > 0) return;
  const record = transaction(home, () => {
    const found = known ?? newRecord(home, stray, "loaded");
    // It was in force, so whatever needed an approval had one.
    const waived = [...new Set([...found.waived, ...WAIVABLE_CODES])];
    const place = { path: stray.path, movingFrom: null, replay: null };
    updateFile(home, found, { ...feed, ...place, ...slot, waived, status: "loaded", loadId: null, reason: null });
    return found;
  });

  // The target may have its load still.
  const load = await loadInSlot(db, feed, slot);
  if (!load || (fileOfLoad(home, load) ?? record).id !== record.id) return;
  if ((await readUnder(home, record, (await specOfLoad(db, load))!)).bodyDigest !== load.bodyDigest) return;
  const { fileKey: key, file: name, id: loadId, waived, counts } = load;
  updateFile(home, record, { key, name, loadId, waived, counts });
}

function feedOfFolder({ entities }: Specs, folder: string): Feed | undefined {
  return [...entities.values()]
    .flatMap(({ entity, sources }) => [null, ...(sources ?? [])].map((source) => ({ entity, source })))
    .find((feed) => pathPart(feedName(feed)) === folder);
}
