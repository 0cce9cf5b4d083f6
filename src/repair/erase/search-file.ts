// Reads one stored file for the rows of erased keys. It changes nothing.
import { statSync } from "node:fs";
import sql from "sql-template-tag";
import { hasEverLoaded, type FileRecord } from "../../control/files.js";
import { identifyDelivery } from "../../format/delivery/identify.js";
import { dataFilesOf, openDelivery, surveyDelivery } from "../../format/delivery/records.js";
import { fileSets } from "../../format/delivery/sets.js";
import { notePathOf, readNote } from "../../format/erased/note.js";
import type { Extract, ExtractFile, ReadSettings } from "../../format/extract.js";
import { identifyCopy } from "../../format/mend/copy.js";
import { isOfMend, MEND_LOG, mendLogOf } from "../../format/mend/log.js";
import { isLoose } from "../../intake/join-sets.js";
import { isUnopened } from "../../intake/open-held.js";
import { extractFileOf, isAtHand } from "../../intake/places.js";
import { readSettingsOf } from "../../intake/reading.js";
import { specsOfOne, type EntitySpec } from "../../spec/entity-spec.js";
import { LAST_DATE } from "../../values/dates.js";
import { ERASED_MESSAGE } from "../../values/erasure.js";
import { latest, specOfLoad, type Load } from "../../warehouse/loads.js";
import type { RepairContext } from "../plan.js";

interface SearchedPart {
  /** As it could be read. */
  extract: Extract;
  isUnmatched: boolean;
  /** Those of erased keys. */
  lines: Set<number>;
  hasValues: boolean;
  hasProblems: boolean;
}

export interface SearchedFile {
  record: FileRecord;
  /** The spec that it loaded under, or else today's. */
  spec: EntitySpec | undefined;
  /** Its last load, in force or not. */
  load: Load | null;
  /** Its data files. Null where it is gone, or its rows cannot be told apart. */
  parts: SearchedPart[] | null;
  /** Whether it must be rewritten. */
  hasValues: boolean;
  /** Set for a file that is as it loaded, although today's keys or limits refuse it. */
  isProved: boolean;
}

/** Every malformed record is described in full, since a copy keeps only that of it. */
export function settingsToErase({ home }: RepairContext): ReadSettings {
  const read = readSettingsOf(home);
  return { ...read, limits: { ...read.limits, problems: Infinity } };
}

export async function searchFile(context: RepairContext, record: FileRecord): Promise<SearchedFile> {
  const { home, specs, db } = context;
  const load = await latest(db, sql`file_key = ${record.key}`);
  const spec = (load && (await specOfLoad(db, load))) ?? specs.entities.get(record.entity ?? "");
  const unread = { record, spec, load, parts: null, hasValues: false, isProved: false };
  if (!spec || !isAtHand(home, record) || (await isUnopened(home, specs, record, { mayConvert: true }))) return unread;
  // A file that waits for the rest of its delivery must stay as it is to be joined.
  if (record.status === "held" && isLoose(home, record) && fileSets([record], specs).sets.length > 0) return unread;

  const read = settingsToErase(context);
  const file = extractFileOf(home, record);
  const today = await identifyDelivery(file, specs, read);
  const found = load ? (await identifyDelivery(file, specsOfOne(spec), read)).extract : today.extract;
  if (!found) return unread;
  const extract = {
    ...found,
    takenByOthers: today.extract?.takenByOthers,
    hasLoadedBefore: hasEverLoaded(home, record),
  };

  const parts: SearchedPart[] = [];
  for (const each of dataFilesOf(extract)) {
    const part = await searchEither(each, read);
    if (!part) return unread;
    parts.push(part);
  }
  const isDoubted = extract.hasLoadedBefore && parts.some(({ hasProblems }) => hasProblems);
  const isProved = isDoubted && (await surveyDelivery(extract, read)).bodyDigest === record.sound?.body;
  const hasValues = parts.some((part) => part.hasValues) || (await mendsHideValues(file, extract, read));
  return { record, spec, load, parts, hasValues, isProved };
}

/** What a mend took the place of may hold values that the records lack. If it cannot be read, it is taken to. */
async function mendsHideValues(folder: ExtractFile, mended: Extract, read: ReadSettings): Promise<boolean> {
  const log = mendLogOf(folder);
  if (!log) return false;
  const { spec, manifest: heading, erasures, takenByOthers } = mended;
  // An earlier erasure has emptied those that were superseded by then.
  const files = folder.contents!.filter(({ name }) => name !== MEND_LOG);
  const isEmptied = ({ path }: ExtractFile) => statSync(path).size === 0;
  const versions: Extract[] = [];
  for (const { name, path } of files.filter((file) => isOfMend(file) && !isEmptied(file))) {
    const mend = { copy: { path, heading, isRejects: false }, cells: [], leftOut: [] };
    versions.push(await identifyCopy({ name, path, mend, recorded: folder.recorded }, spec, read));
  }
  const contents = files.filter((file) => !isOfMend(file));
  if (!contents.every(isEmptied)) {
    const { extract } = await identifyDelivery({ ...folder, contents }, specsOfOne(spec), read);
    if (!extract) return true;
    versions.push(...dataFilesOf(extract));
  }
  for (const version of versions)
    if ((await searchEither({ ...version, erasures, takenByOthers }, read))?.hasValues ?? true) return true;
  return false;
}

async function searchEither(extract: Extract, read: ReadSettings): Promise<SearchedPart | null> {
  return (await searchPart(extract, read)) ?? searchPart(lenient(extract), read, true);
}

/** For a file whose columns or count do not fit. Its rows can still be told apart if it has the key. */
function lenient({ spec, ...extract }: Extract): Extract {
  const columns = spec.columns.map((column) =>
    spec.key.includes(column.sqlName) ? column : { ...column, since: LAST_DATE },
  );
  return { ...extract, spec: { ...spec, columns, extraColumns: "ignore" }, hasLoadedBefore: true };
}

/** Null unless every record was seen. */
async function searchPart(extract: Extract, read: ReadSettings, isLenient = false): Promise<SearchedPart | null> {
  const records = await openDelivery(extract, read);
  try {
    const lines = new Set<number>();
    let [seen, hasValues] = [0, false];
    for await (const batch of records.batches) {
      seen += batch.lines.length + batch.malformed.length;
      for (const line of batch.erased?.lines ?? []) lines.add(line);
      for (const { line, message } of batch.malformed) if (message === ERASED_MESSAGE) lines.add(line!);
      hasValues ||= !!batch.erased?.hadValues;
    }
    const { problems, records: count } = await records.finish();
    if (!records.header || seen < count || (seen === 0 && problems.length > 0)) return null;
    const notePath = notePathOf(extract.file);
    // The mend log holds what was typed, even if that has been typed over again.
    hasValues ||= !!extract.file.mend?.cells.some(({ line }) => lines.has(line));
    hasValues ||= notePath === undefined && problems.some(({ message }) => message === ERASED_MESSAGE);
    const isUnmatched = isLenient || (notePath !== undefined && !!readNote(notePath).note.isUnmatched);
    return { extract, isUnmatched, lines, hasValues, hasProblems: problems.length > 0 };
  } finally {
    await records.close();
  }
}
