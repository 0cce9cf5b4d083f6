// Is every file that a repair needs there, and as it was when it loaded?
import { selectFiles, type FileRecord } from "../control/files.js";
import { identifyDelivery } from "../format/delivery/identify.js";
import { surveyDelivery } from "../format/delivery/records.js";
import type { Extract } from "../format/extract.js";
import type { Home } from "../home/home.js";
import { isAsLoaded } from "../intake/as-loaded.js";
import { extractFileOf, isAtHand } from "../intake/places.js";
import { digestOf, readSettingsOf } from "../intake/reading.js";
import type { Recognised } from "../intake/recognise.js";
import { fileFindings, type Findings } from "../judge/findings.js";
import type { Outcome } from "../load/delivery.js";
import { ArchiveFault } from "../load/rejudge.js";
import { type EntitySpec, type Specs, specsOfOne } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { slotInWords } from "../values/slot.js";
import { problemInWords } from "../values/words.js";
import { specOfLoad, type Load } from "../warehouse/loads.js";
import { fileOfLoad, type FeedPlan, type Plan, type RepairContext } from "./plan.js";

/** A load's own file or, where another home made the load, a duplicate of it. */
export function copyOf(home: Home, { id, fileKey, entity, source, date }: Load): FileRecord | undefined {
  const duplicates = "WHERE status = 'duplicate' AND entity = ? AND source IS ? AND date = ? AND loadId = ?";
  return [
    ...selectFiles(home, "WHERE key = ?", fileKey),
    ...selectFiles(home, duplicates, entity, source, date, id),
  ].find((record) => isAtHand(home, record));
}

/** The files that load again, besides any newcomer. */
export function replayedFiles({ action, feeds, newcomers, reloaded = [] }: Plan): FileRecord[] {
  if (action === "rewind") return reloaded;
  const leftOut = new Set(
    newcomers.flatMap(({ record, replaces }) => [record.key, ...replaces.map((load) => load.fileKey)]),
  );
  return feeds.flatMap(({ files }) => files).filter(({ key }) => !leftOut.has(key));
}

/** The quick part, which reads no file. */
export function checkAllAtHand(home: Home, plan: Plan): void {
  const imported = importedLoads(plan).flatMap((load) => importFileOf(home, load) ?? []);
  for (const record of [...imported, ...plan.newcomers.map((newcomer) => newcomer.record), ...replayedFiles(plan)])
    checkAtHand(home, record);
}

/** A feed in which the replay has loaded nothing gets the import rows of its last remaining load. */
export async function checkImportFiles({ home, db }: RepairContext, { feeds }: Plan, loaded: Feed[]): Promise<void> {
  const replayed = new Set(loaded.map(feedName));
  for (const load of needingFiles(feeds.filter((feed) => !replayed.has(feedName(feed))))) {
    const record = importFileOf(home, load);
    if (!record) continue;
    checkAtHand(home, record);
    const reading = await readUnder(home, record, (await specOfLoad(db, load))!);
    if (!isAsLoaded(home, record, load.bodyDigest, reading)) throw changed(record);
    if (reading.bodyDigest === load.bodyDigest) continue;
    throw new UsageError(
      `This needs ${describe(record)}, which a corrected reader now gives other values. ` +
        `Nothing was changed. Apply those first: gateway rebuild ${load.entity}`,
    );
  }
}

/** The loads that a rewind leaves last in their feeds, and whose import rows only their files can give. */
export function importedLoads({ action, feeds, reloaded = [] }: Plan): Load[] {
  const isReloaded = (feed: Feed) =>
    reloaded.some(({ entity, source }) => entity === feed.entity && source === feed.source);
  return action === "rewind" ? needingFiles(feeds.filter((feed) => !isReloaded(feed))) : [];
}

const needingFiles = (feeds: FeedPlan[]) => feeds.flatMap(({ kept, keptNeedsFile }) => (keptNeedsFile ? kept! : []));

const importFileOf = (home: Home, load: Load) => copyOf(home, load) ?? fileOfLoad(home, load);

export function checkAtHand(home: Home, record: FileRecord): void {
  if (record.path === null) {
    throw new UsageError(
      `This needs ${describe(record)}, which prune has deleted from the archive. Nothing was changed. ` +
        `If a backup has the pruned files, put them back in the archive and run: gateway rebuild ${record.entity}`,
    );
  }
  if (isAtHand(home, record)) return;
  throw new ArchiveFault(
    `This needs ${describe(record)}, which is missing from ${record.path}. Nothing was changed. Put it back from a backup.`,
  );
}

/** For a file that has loaded before, and is to be judged again. */
export async function checkUnchanged(home: Home, specs: Specs, record: FileRecord): Promise<void> {
  if (!isSameSpec(specs, record)) return;
  const reading = await readUnder(home, record, specs.entities.get(record.entity!)!);
  if (!isAsLoaded(home, record, record.sound!.body, reading)) throw changed(record);
}

/** Throws if the replay of a file has shown that it is not the one that was loaded. */
export async function checkReplayedFile(
  { home, specs, db }: RepairContext,
  plan: Plan,
  record: FileRecord,
  { extract }: Recognised,
  outcome: Outcome,
): Promise<void> {
  const expected = record.sound?.body;
  if (!expected || (isAsLoaded(home, record, expected, outcome) && isFor(extract!, record))) return;
  // A changed spec may read it otherwise. The file is blamed only if the spec that it loaded under does too.
  const load = plan.feeds.flatMap(({ loads }) => loads).find(({ fileKey }) => fileKey === record.key);
  const ranUnder = load && (await specOfLoad(db, load));
  if (!ranUnder && outcome.bodyDigest === null && !isSameSpec(specs, record)) return;
  if (!ranUnder || !isAsLoaded(home, record, expected, await readUnder(home, record, ranUnder))) throw changed(record);
}

function isSameSpec({ entities }: Specs, { entity, sound }: FileRecord): boolean {
  return entities.has(entity ?? "") && sound?.spec === digestOf(entities.get(entity!)!);
}

const isFor = ({ manifest }: Extract, record: FileRecord) =>
  manifest.date === record.date && manifest.source === record.source;

/** What a file that has loaded shows under a spec. It has no body digest unless it is whole, and for its feed and date. */
export async function readUnder(home: Home, record: FileRecord, spec: EntitySpec): Promise<Findings> {
  const read = readSettingsOf(home);
  const { extract } = await identifyDelivery(extractFileOf(home, record), specsOfOne(spec), read);
  if (!extract || !isFor(extract, record)) return fileFindings([]);
  const ending = await surveyDelivery({ ...extract, hasLoadedBefore: true }, read);
  return fileFindings(ending.problems, ending.header, ending);
}

function describe({ id, name, entity, source, date, sequence }: FileRecord): string {
  return `${name} (file ${id}${entity && date ? `, ${feedName({ entity, source })} for ${slotInWords({ date, sequence })}` : ""})`;
}

function changed(record: FileRecord): Error {
  return new ArchiveFault(
    `This needs ${describe(record)}, and ${record.path} is no longer the file that was loaded. ` +
      `Nothing was changed. Put it back from a backup.`,
  );
}

/** Stops a repair unless it is forced. */
export class WouldNotLoadAgain extends UsageError {}

export function wouldNotLoadAgain({ specs }: RepairContext, record: FileRecord, { problems }: Outcome): UsageError {
  const first = problems.find(({ level }) => level !== "warn") ?? problems[0];
  const isNewSpec = !isSameSpec(specs, record);
  const lines = [
    `${describe(record)} would not load again${isNewSpec ? " under today's spec" : ""}, so nothing was changed.`,
    first && `  ${first.code}: ${problemInWords(first)}`,
    isNewSpec &&
      "Make the spec take the older files too (a column's since, aliases or map; extraColumns: ignore; maxRejects), " +
        "or rewind the feed to before this file and have it sent again.",
    "With `--force` it goes ahead all the same. The feed then stops at this file, until you approve it, discard it or have it sent again.",
  ];
  return new WouldNotLoadAgain(lines.filter(Boolean).join("\n"));
}
