// Sorts files into the deliveries that they make up, by their names, and tells what each still lacks. Pure.
import { withoutPgpEnding } from "../../pgp/names.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { IsoDate } from "../../values/column-type.js";
import { listed } from "../../values/words.js";
import { dateInName, sequenceInName, specsByName, type NameMatch } from "../names.js";
import { companionName, companionRole, COMPANIONS, type Companion } from "./companions.js";

export const MOST_PARTS = 10_000;

/** A file, with whatever has been read of its manifest. */
export interface Named {
  name: string;
  source?: string | null;
  date?: IsoDate | null;
  sequence?: number | null;
}

/** The files of one delivery: a data file or its parts, and their checksums and markers. */
export interface FileSet<File extends Named> {
  /** Of its first data file. */
  match: NameMatch;
  feed: { entity: string; source: string | null };
  slot: { date: IsoDate | null; sequence: number | null };
  /** In order of their parts. */
  data: { file: File; part?: number; parts?: number }[];
  companions: File[];
  missing: Record<Companion, string[]>;
}

/** Senders are careless of letter case, and name a checksum or a marker before they encrypt, or after. */
export const nameKey = (name: string): string => withoutPgpEnding(name.normalize().toLowerCase());

/** Whether any spec has deliveries of several files. */
export const takesSets = ({ entities }: Specs): boolean =>
  [...entities.values()].some(({ manifest }) =>
    [manifest?.name, manifest?.full].some(
      (pattern) => pattern && (pattern.includes("{part") || COMPANIONS.some((kind) => manifest![kind])),
    ),
  );

function placeOf(file: Named, match: NameMatch): Pick<FileSet<Named>, "feed" | "slot"> {
  const { entity, manifest } = match.spec;
  // A date that is taken from arrival or from the rows may differ from part to part.
  const date = match.date ? dateInName(match.date) : manifest!.date === undefined ? file.date : null;
  return {
    feed: { entity, source: match.source?.toUpperCase() ?? file.source ?? null },
    slot: { date: date ?? null, sequence: sequenceInName(match) ?? file.sequence ?? null },
  };
}

/** No two files may have one name. Those that are a whole delivery alone are in neither list. */
export function fileSets<File extends Named>(files: File[], specs: Specs): { sets: FileSet<File>[]; lone: File[] } {
  if (!takesSets(specs)) return { sets: [], lone: [] };
  const companions = new Map(
    files.filter(({ name }) => companionRole(name, specs)).map((file) => [nameKey(file.name), file]),
  );
  const lone = new Set(companions.values());
  const sets = new Map<string, FileSet<File>>();
  for (const file of files.filter(({ name }) => !companions.has(nameKey(name)))) {
    const matches = specsByName(file.name, specs);
    const [match] = matches;
    const wanted = COMPANIONS.map((kind) => [kind, companionName(file.name, matches, kind)] as const);
    if (!match || (match.part === undefined && wanted.every(([, name]) => name === undefined))) continue;

    const place = placeOf(file, match);
    const key = match.part === undefined ? file.name : JSON.stringify([place, match.isFull]);
    if (!sets.has(key))
      sets.set(key, { match, ...place, data: [], companions: [], missing: { checksum: [], done: [] } });
    const set = sets.get(key)!;
    set.data.push({ file, part: match.part, parts: match.parts });
    for (const [kind, name] of wanted) {
      const found = name === undefined ? undefined : companions.get(nameKey(name));
      if (found && !set.companions.includes(found)) set.companions.push(found);
      if (found) lone.delete(found);
      else if (name !== undefined && !set.missing[kind].includes(name)) set.missing[kind].push(name);
    }
  }
  for (const { data } of sets.values()) data.sort((a, b) => a.part! - b.part!);
  return { sets: [...sets.values()], lone: [...lone] };
}

export const filesOf = <File extends Named>({ data, companions }: FileSet<File>): File[] => [
  ...data.map(({ file }) => file),
  ...companions,
];

export const isInParts = ({ match }: FileSet<Named>): boolean => match.part !== undefined;

/** How many parts the names say there are. */
export const statedParts = ({ data }: FileSet<Named>): number | undefined =>
  data[0]!.parts === undefined ? undefined : Math.max(...data.map(({ parts }) => parts!));

/** The numbers that `{parts}` promises and no file has. They count from 0 if any file's does. */
export function missingParts(set: FileSet<Named>): number[] {
  const count = statedParts(set) ?? 0;
  const numbers = new Set(set.data.map(({ part }) => part));
  const first = numbers.has(0) ? 0 : 1;
  return count > MOST_PARTS ? [] : Array.from({ length: count }, (_, at) => first + at).filter((n) => !numbers.has(n));
}

/** `part 2 of 3`, `the marker _SUCCESS`, or null where none of these is lacking. */
export function awaitedIn(set: FileSet<Named>, companions: readonly Companion[] = COMPANIONS): string | null {
  const parts = missingParts(set);
  const nouns = { checksum: "the checksum file", done: "the marker" };
  const awaited = [
    parts.length > 0 && `part${parts.length > 1 ? "s" : ""} ${listed(parts)} of ${statedParts(set)}`,
    ...companions.map((kind) => set.missing[kind].length > 0 && `${nouns[kind]} ${listed(set.missing[kind])}`),
  ];
  return awaited.filter(Boolean).join(", and ") || null;
}
