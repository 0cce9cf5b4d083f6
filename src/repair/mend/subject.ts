// The file that is to be mended: whether it may be, and how it reads now.
import { otherShares, type FileRecord, type FileStatus } from "../../control/files.js";
import { identifyDelivery } from "../../format/delivery/identify.js";
import { dataFilesOf } from "../../format/delivery/records.js";
import type { Extract, ReadSettings } from "../../format/extract.js";
import type { Correction } from "../../format/mend/log.js";
import type { Home } from "../../home/home.js";
import { extractFileOf } from "../../intake/places.js";
import { readSettingsOf } from "../../intake/reading.js";
import type { Specs } from "../../spec/entity-spec.js";
import { UsageError } from "../../values/errors.js";
import { problemInWords } from "../../values/words.js";
import type { Problem } from "../../values/problem.js";
import { checkAtHand } from "../needed-files.js";

export interface Subject {
  home: Home;
  specs: Specs;
  read: ReadSettings;
  record: FileRecord;
  /** The record, and then those of the other entities that share its file. */
  shares: FileRecord[];
  /** With any earlier mends. Null where it cannot be identified. */
  extract: Extract | null;
}

/** A file that an admin hands in. */
export interface GivenFile {
  name: string;
  path: string;
}

/** One step of a mend, before it is kept. */
export interface Drafted {
  correction: Correction;
  /** The shares that it is for. */
  entities: string[];
  /** What the correction names in the delivery's folder, and where those are now. */
  files: GivenFile[];
  /** What the admin must agree to first. */
  doubts: string[];
}

const MENDABLE: readonly FileStatus[] = ["quarantined", "loaded", "rewound", "discarded"];

/** Why a file cannot be mended, or null if it can. */
export function whyNotMend(specs: Specs, { id, status, entity, path }: FileRecord): string | null {
  if (specs.entities.get(entity ?? "")?.signedBy !== undefined)
    return `is of a signed feed, and only its sender can sign a correction. Have a corrected file sent`;
  if (status === "held") return `is held, and its rows have not been judged yet. See: gateway show ${id}`;
  if (!MENDABLE.includes(status)) return `is ${status}, so there is nothing to mend`;
  return path === null ? "has been pruned from the archive. Have a corrected file sent" : null;
}

export async function subjectOf(home: Home, specs: Specs, record: FileRecord): Promise<Subject> {
  const shares = [record, ...otherShares(home, record)];
  for (const share of shares) {
    const why = whyNotMend(specs, share);
    if (why) throw new UsageError(`File ${share.id}, ${share.name}, ${why}.`);
    checkAtHand(home, share);
  }
  const read = readSettingsOf(home);
  const { extract } = await identifyDelivery(extractFileOf(home, record), specs, read);
  return { home, specs, read, record, shares, extract: extract && { ...extract, waived: record.waived } };
}

export const dataFilesIn = ({ extract }: Subject): Extract[] => (extract ? dataFilesOf(extract) : []);

export const refused = (why: string): UsageError => new UsageError(`${why} Nothing was changed.`);

export const unreadable = ({ name }: GivenFile, problem: Problem): UsageError =>
  refused(`${name} cannot be read. ${problemInWords({ ...problem, file: undefined })}`);

/** The names that end as `given` does, folder by folder. */
export const namedLike = (names: string[], given: string): string[] =>
  names.filter((name) => `/${name}`.toLowerCase().endsWith(`/${given.toLowerCase()}`));
