// Before a repair changes anything: is every file that it needs there, unchanged, and fit to load?
import type { FileRecord } from "../control/files.js";
import type { Extract } from "../format/extract.js";
import { identify } from "../format/identify.js";
import { survey } from "../format/records.js";
import type { Home } from "../home/home.js";
import { copyOf } from "../intake/finish-repair.js";
import { loadContextOf } from "../intake/load-record.js";
import { extractFileOf, isAtHand } from "../intake/places.js";
import { digestOf, readSettingsOf } from "../intake/reading.js";
import { recognise } from "../intake/recognise.js";
import { checkFile } from "../load/check-file.js";
import { type EntitySpec, type Specs, specsOfOne } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { feedName } from "../values/feed.js";
import type { Problem } from "../values/problem.js";
import { problemInWords } from "../values/words.js";
import { specOfLoad, type Load } from "../warehouse/loads.js";
import { fileOfLoad, type FeedPlan, type Plan, type RepairContext } from "./plan.js";

/** The files that load again after the newcomer, if there is one. */
export function replayedFiles({ action, feeds, newcomer }: Plan): FileRecord[] {
  if (action === "rewind") return [];
  const leftOut = new Set([newcomer?.record.key, ...(newcomer?.replaces.map(({ fileKey }) => fileKey) ?? [])]);
  return feeds.flatMap(({ files }) => files).filter(({ key }) => !leftOut.has(key));
}

/** The quick part, which reads no file. */
export function checkAllAtHand(home: Home, plan: Plan): void {
  const imported = importedLoads(plan).flatMap((load) => copyOf(home, load) ?? fileOfLoad(home, load) ?? []);
  for (const record of [...imported, ...(plan.newcomer ? [plan.newcomer.record] : []), ...replayedFiles(plan)])
    checkAtHand(home, record);
}

export async function checkAllSound(context: RepairContext, plan: Plan): Promise<void> {
  const { home, specs, db } = context;
  for (const load of importedLoads(plan)) {
    const record = copyOf(home, load);
    if (record && (await bodyUnder(home, record, (await specOfLoad(db, load))!)) !== load.bodyDigest)
      throw changed(record);
  }
  const loads = new Map(plan.feeds.flatMap((feed) => feed.loads).map((load) => [load.fileKey, load]));
  const itself = plan.action === "retry" ? [plan.newcomer!.record] : [];
  for (const record of [...itself, ...replayedFiles(plan)]) {
    const load = loads.get(record.key);
    await checkReplay(home, specs, record, load ? await specOfLoad(db, load) : null);
  }
}

/** After a rewind, the import table is written again from the file of each feed's last load. */
function importedLoads({ action, feeds }: Plan): Load[] {
  return action === "rewind" ? feeds.flatMap(({ kept }: FeedPlan) => kept ?? []) : [];
}

export function checkAtHand(home: Home, record: FileRecord): void {
  if (record.path === null) {
    throw new UsageError(
      `This needs ${describe(record)}, which prune has deleted from the archive. Nothing was changed.`,
    );
  }
  if (isAtHand(home, record)) return;
  throw new Error(
    `This needs ${describe(record)}, which is missing from ${record.path}. Nothing was changed. Put it back from a backup.`,
  );
}

/** For a file that has loaded before, and is to be judged again. */
export async function checkUnchanged(home: Home, { entities }: Specs, record: FileRecord): Promise<void> {
  const spec = entities.get(record.entity ?? "");
  if (!spec || record.sound?.spec !== digestOf(spec)) return;
  if ((await bodyUnder(home, record, spec)) !== record.sound.body) throw changed(record);
}

async function checkReplay(home: Home, specs: Specs, record: FileRecord, ranUnder: EntitySpec | null): Promise<void> {
  const today = specs.entities.get(record.entity!);
  if (today && record.sound?.spec === digestOf(today)) return checkUnchanged(home, specs, record);

  const recognised = await recognise(home, specs, record);
  const { extract } = recognised;
  const findings = extract ? await checkFile(extract, loadContextOf(home, specs)) : null;
  const expected = record.sound?.body;
  if (findings?.valid && (!expected || (findings.bodyDigest === expected && isFor(extract!, record)))) return;
  // The file is blamed only if the spec that it loaded under does not find the same body either.
  if (ranUnder ? (await bodyUnder(home, record, ranUnder)) !== expected : findings?.valid) throw changed(record);
  if (!findings?.valid) throw unfit(record, recognised.extract ? findings!.problems : recognised.problems);
}

const isFor = ({ manifest }: Extract, record: FileRecord) =>
  manifest.date === record.date && manifest.source === record.source;

/** The digest of the file's body, or null if it is not whole, or not for its feed and date. */
export async function bodyUnder(home: Home, record: FileRecord, spec: EntitySpec): Promise<string | null> {
  const read = readSettingsOf(home);
  const specs = specsOfOne(spec);
  const { extract } = await identify(extractFileOf(home, record), specs, read);
  if (!extract || !isFor(extract, record)) return null;
  const { problems, bodyDigest } = await survey(extract, read);
  return problems.length === 0 ? bodyDigest : null;
}

function describe({ id, name, entity, source, date }: FileRecord): string {
  return `${name} (file ${id}${entity && date ? `, ${feedName({ entity, source })} for ${date}` : ""})`;
}

function changed(record: FileRecord): Error {
  return new Error(
    `This needs ${describe(record)}, and ${record.path} is no longer the file that was loaded. ` +
      `Nothing was changed. Put it back from a backup.`,
  );
}

function unfit(record: FileRecord, problems: Problem[]): UsageError {
  const first = problems.find(({ level }) => level !== "warn") ?? problems[0]!;
  return new UsageError(
    `${describe(record)} would not load again under today's spec, so nothing was changed.\n` +
      `  ${first.code}: ${problemInWords(first)}\n` +
      `Make the spec take the older files too (a column's since, aliases or map; extraColumns: ignore; maxRejects), ` +
      `or rewind the feed to before this file and have it sent again.`,
  );
}
