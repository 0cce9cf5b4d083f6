// What the gateway should do with any files in any order, said as plainly as possible. It shares no code with src/.
// Files have statuses, and the tables follow from the loaded ones alone, so a repair only has to change statuses.

export interface Entity {
  mode: "snapshot" | "delta" | "append";
  /** Only `append` may go without. */
  keyed: boolean;
  sources: string[] | null;
  duplicates: "refuse" | "last";
  maxRejects: number;
  import: "all" | "changes";
  skips?: { source: string | null; day: number }[];
}

export interface Row {
  /** A NULL key is a bad one. */
  code: string | null;
  name: string | null;
  /** In cents. */
  amount: number | null | "bad";
  deletes: boolean;
}

export interface File {
  name: string;
  source: string | null;
  /** The feed starts on day 1, and expects every day. */
  day: number;
  rows: Row[];
  /** Tells apart files whose rows are equal and whose bytes are not. */
  body: string;
  /** It may delete every row. */
  approved?: boolean;
  /** Among deltas, it is the whole set. */
  isFull?: boolean;
}

type Status = "held" | "loaded" | "duplicate" | "quarantined" | "replaced" | "rewound" | "discarded";

/** In order of arrival. `again` marks a file that a repair has yet to load again. */
export type Arrivals = { file: File; status: Status; again?: boolean }[];

export interface Placed {
  row: Row;
  line: number;
}

export interface Version extends Placed {
  from: number;
  to: number | null;
}

type Counts = Record<"received" | "inserted" | "updated" | "unchanged" | "duplicates" | "rejected" | "deleted", number>;

export interface Load {
  file: File;
  counts: Counts;
  /** The feed's history after it. */
  versions: Version[];
  /** Each with the day of the file that it is said to come from. */
  imported: (Placed & { from: number })[];
  rejectedLines: number[];
}

/** Below the manifest and the column names. */
export const FIRST_LINE = 3;

const isBad = ({ code, amount }: Row) => code === null || amount === "bad";
const isSame = (a: Row, b: Row) => a.name === b.name && a.amount === b.amount && a.deletes === b.deletes;

/** What the file does to a feed with this history, or null if its rows quarantine it. */
export function loadOnto(entity: Entity, before: Version[], file: File): Load | null {
  const versions = structuredClone(before);
  const current = versions.filter(({ to }) => to === null);
  const placed = file.rows.map((row, i) => ({ row, line: FIRST_LINE + i }));
  const counts = {
    received: placed.length,
    inserted: 0,
    updated: 0,
    unchanged: 0,
    duplicates: 0,
    rejected: 0,
    deleted: 0,
  };
  const rejected = placed.filter(({ row }) => isBad(row));
  const imported: Load["imported"] = [];

  const codes = new Set(file.rows.map(({ code }) => code));
  const groups = entity.keyed
    ? [...codes].map((code) => placed.filter(({ row }) => row.code === code))
    : placed.map((one) => [one]);
  for (const group of groups) {
    const sound = group.filter(({ row }) => !isBad(row));
    if (sound.length === 0) continue;
    const last = group.at(-1)!.row;
    const agreeing = (from: number) => group.slice(from).every(({ row }) => isSame(row, last));
    if (entity.duplicates === "refuse" && !agreeing(0)) {
      rejected.push(...sound);
      continue;
    }
    counts.duplicates += isBad(last) ? sound.length : sound.length - 1;
    if (isBad(last)) continue;

    const standing = group.find((_, i) => agreeing(i))!;
    const stored = entity.keyed ? current.find(({ row }) => row.code === last.code) : undefined;
    const changes = last.deletes ? stored !== undefined : !stored || !isSame(stored.row, last);
    if (changes && stored && entity.mode === "append") {
      rejected.push(standing);
      continue;
    }
    counts[!changes ? "unchanged" : last.deletes ? "deleted" : stored ? "updated" : "inserted"]++;
    if (changes && stored) stored.to = file.day;
    if (changes && !last.deletes) versions.push({ ...standing, from: file.day, to: null });
    // A snapshot's unchanged row keeps the place at which it first came.
    const origin = entity.mode === "snapshot" && !changes ? stored! : { ...standing, from: file.day };
    if (entity.import === "all" || (changes && !last.deletes)) imported.push(origin);
  }

  if (entity.mode === "snapshot" || file.isFull) {
    const absent = current.filter(({ row }) => !codes.has(row.code));
    if (codes.has(null) || (absent.length > 0 && absent.length === current.length && !file.approved)) return null;
    for (const version of absent) version.to = file.day;
    counts.deleted = absent.length;
  }
  counts.rejected = rejected.length;
  if (counts.rejected > entity.maxRejects) return null;
  return { file, counts, versions, imported, rejectedLines: rejected.map(({ line }) => line) };
}

/** A feed's loads in force, in date order. */
export function loadsOf(entity: Entity, arrivals: Arrivals, source: string | null): Load[] {
  const loads: Load[] = [];
  const loaded = arrivals.filter(({ file, status }) => status === "loaded" && file.source === source);
  for (const { file } of loaded.sort((a, b) => a.file.day - b.file.day))
    loads.push(loadOnto(entity, loads.at(-1)?.versions ?? [], file)!);
  return loads;
}

export function waitsFor(entity: Entity, source: string | null, lastDay: number): number {
  const isSkipped = entity.skips?.some((skip) => skip.source === source && skip.day === lastDay + 1);
  return isSkipped ? waitsFor(entity, source, lastDay + 1) : lastDay + 1;
}

function verdict(entity: Entity, loads: Load[], file: File): Status {
  const lastDay = loads.at(-1)?.file.day ?? 0;
  const sameBody = loads.filter((load) => load.file.body === file.body);
  if (file.day <= lastDay) return sameBody.some((load) => load.file.day === file.day) ? "duplicate" : "quarantined";
  if (!entity.keyed && file.rows.length > 0 && sameBody.length > 0) return "quarantined";
  if (file.day > waitsFor(entity, file.source, lastDay)) return "held";
  return loadOnto(entity, loads.at(-1)?.versions ?? [], file) ? "loaded" : "quarantined";
}

/** One pass: these files arrive, and every held file is tried, by date, then a repair's, then by arrival. */
export function pass(entity: Entity, arrivals: Arrivals, files: File[]): void {
  for (const file of files) arrivals.push({ file, status: "held" });
  const held = arrivals.filter(({ status }) => status === "held");
  for (const arrival of held.sort((a, b) => a.file.day - b.file.day || +!a.again - +!b.again)) {
    const { source, day } = arrival.file;
    const { again } = arrival;
    arrival.status = verdict(entity, loadsOf(entity, arrivals, source), arrival.file);
    arrival.again &&= arrival.status === "held" || arrival.status === "quarantined";
    if (arrival.status !== "loaded" || again) continue;
    for (const other of arrivals) {
      if (other.status === "quarantined" && other.file.source === source && other.file.day === day)
        Object.assign(other, { status: "replaced", again: false });
    }
  }
}
