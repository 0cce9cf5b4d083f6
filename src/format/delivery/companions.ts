// The checksum and marker files that go with a data file, by their names.
import { posix } from "node:path";
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import { formatDate } from "../../values/date-format.js";
import { DEFAULT_DATE_FORMAT, nameMatcher, PLACEHOLDER, readPlaceholder } from "../name-pattern.js";
import { beside, dateInName, matchName, MAY_BE_PGP, timestampInName, type NameMatch } from "../names.js";

export const COMPANIONS = ["checksum", "done"] as const;
export type Companion = (typeof COMPANIONS)[number];

function filled(pattern: string, name: string, { date, source, seq }: NameMatch): string {
  const pieces = pattern.split(PLACEHOLDER).map((piece, at) => {
    if (at % 2 === 0) return piece;
    const { kind, argument = DEFAULT_DATE_FORMAT } = readPlaceholder(piece);
    if (kind !== "date") return { name: posix.basename(name), source, seq }[kind] ?? "";
    const moment = date && argument !== date.format && (timestampInName(date) ?? dateInName(date));
    return moment ? formatDate(moment, argument) : (date?.text ?? "");
  });
  return pieces.join("");
}

/** The name of a data file's checksum or marker, if any of the specs that it matches asks for one. */
export function companionName(name: string, matches: NameMatch[], kind: Companion): string | undefined {
  const match = matches.find(({ spec }) => spec.manifest![kind] !== undefined);
  return match && beside(name, filled(match.spec.manifest![kind]!, name, match));
}

/** The patterns of the folders, below an inbox, in which a spec's files lie. `.` is the inbox itself. */
export function foldersOf({ manifest }: EntitySpec): string[] {
  // A date's format may hold a slash, and a folder never ends within one.
  const folderOf = (pattern: string) => /^(.*)\/(?![^{]*\})/.exec(pattern)?.[1] ?? ".";
  return [manifest?.name, manifest?.full].flatMap((pattern) => (pattern === undefined ? [] : folderOf(pattern)));
}

/** Whether a file is a checksum or a marker, and of which spec. */
export function companionRole(name: string, specs: Specs): { kind: Companion; spec: EntitySpec } | null {
  for (const spec of specs.entities.values()) {
    for (const kind of COMPANIONS) {
      const pattern = spec.manifest?.[kind];
      const found = pattern !== undefined && nameMatcher(pattern, MAY_BE_PGP)(posix.basename(name));
      if (!found) continue;
      const isInPlace = () => foldersOf(spec).some((folder) => nameMatcher(folder)(posix.dirname(name)));
      if (found.name === undefined ? isInPlace() : matchName(beside(name, found.name), spec)) return { kind, spec };
    }
  }
  return null;
}
