// Until its last file has come, a delivery has a record for each file. An admin is shown those as one.
import { selectFiles, type FileRecord } from "../control/files.js";
import { companionRole } from "../format/delivery/companions.js";
import { awaitedIn, fileSets, filesOf, isInParts, missingParts, nameKey } from "../format/delivery/sets.js";
import { takesSets, type FileSet } from "../format/delivery/sets.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";

/** What a delivery lacks. */
export interface Lack {
  /** `part 2 of 3`, `the marker _SUCCESS`. */
  what: string;
  parts: number[];
  markers: string[];
  checksums: string[];
}

export interface WaitingSet {
  /** Its first file, which stands for it in a list, with the delivery's feed, date and number. */
  first: FileRecord & Feed;
  files: FileRecord[];
  /** Null where its files have all come, and only wait to be taken. */
  lack: Lack | null;
}

export function waitingSets(home: Home, specs: Specs): WaitingSet[] {
  if (!takesSets(specs)) return [];
  const loose = selectFiles(
    home,
    `WHERE status IN ('arriving', 'held') AND contents IS NULL AND bundle IS NULL AND loadId IS NULL
      AND (status = 'arriving' OR reason IS NOT NULL) ORDER BY id`,
  );
  const { sets, lone } = fileSets([...new Map(loose.map((file) => [nameKey(file.name), file])).values()], specs);
  const markers = lone.flatMap((file): WaitingSet[] => {
    const what = file.sighting?.awaited;
    const first = { ...file, entity: companionRole(file.name, specs)!.spec.entity };
    return what ? [{ first, files: [file], lack: { what, parts: [], markers: [], checksums: [] } }] : [];
  });
  return [...sets.map(asWaitingSet), ...markers];
}

function asWaitingSet(set: FileSet<FileRecord>): WaitingSet {
  const files = filesOf(set);
  const { file } = set.data[0]!;
  const size = files.reduce((sum, each) => sum + each.size, 0);
  const lack = lackOf(set, files);
  const reason = lack ? `It waits for ${lack.what}.` : file.reason;
  return { first: { ...file, ...set.feed, ...set.slot, date: set.slot.date ?? file.date, size, reason }, files, lack };
}

/** A late part that joins an earlier delivery lacks nothing, and only the inbox's record of it knows that. */
function lackOf(set: FileSet<FileRecord>, files: FileRecord[]): Lack | null {
  const recorded = files.find(({ sighting }) => sighting?.awaited)?.sighting!.awaited;
  const isHandedIn = isInParts(set) && files.every(({ status }) => status === "held");
  const what = recorded ? (awaitedIn(set) ?? recorded) : isHandedIn ? awaitedIn(set, ["done"]) : null;
  if (what === null) return null;
  return { what, parts: missingParts(set), markers: set.missing.done, checksums: recorded ? set.missing.checksum : [] };
}

export const idsIn = (sets: WaitingSet[]): number[] => sets.flatMap(({ files }) => files.map(({ id }) => id));

/** The files that a list leaves out, since their delivery's first stands for them. */
export const laterIdsIn = (sets: WaitingSet[]): number[] =>
  sets.flatMap(({ first, files }) => files.flatMap(({ id }) => (id === first.id ? [] : id)));

const namesIn = ({ files }: WaitingSet) => (files.length > 1 ? files.map(({ name }) => name) : null);

/** These records, with those of one set given as one. Only for showing: `contents` are not in a folder yet. */
export function byDelivery(sets: WaitingSet[], records: FileRecord[]): FileRecord[] {
  const ofFile = new Map(sets.flatMap((set) => set.files.map(({ id }) => [id, set] as const)));
  const deliveries = new Set(records.map((record) => ofFile.get(record.id) ?? record));
  return [...deliveries].map((each) => ("first" in each ? { ...each.first, contents: namesIn(each) } : each));
}

export const setOf = (sets: WaitingSet[], { id }: Pick<FileRecord, "id">): WaitingSet | undefined =>
  sets.find(({ files }) => files.some((file) => file.id === id));

/** A record with the feed, date, number and files of its delivery. Only for showing, likewise. */
export function withItsSet(sets: WaitingSet[], record: FileRecord): FileRecord {
  const set = setOf(sets, record);
  if (!set) return record;
  const { entity, source, date, sequence, reason } = set.first;
  return { ...record, entity, source, date, sequence, contents: namesIn(set), ...(set.lack && { reason }) };
}
