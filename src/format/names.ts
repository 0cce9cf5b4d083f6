// What a file's name says: its spec, date, source, number and part, and which control file goes with it.
import { posix } from "node:path";
import { PGP_ENDING } from "../pgp/names.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { readingPattern, withDay } from "../values/date-format.js";
import { valueParser } from "../values/parse.js";
import { escapeRegExp } from "../values/text.js";
import { nameMatcher } from "./name-pattern.js";

export interface NameMatch {
  spec: EntitySpec;
  /** As the name spells it, with the format to read it by. */
  date?: { text: string; format: string };
  source?: string;
  /** As the name spells it. */
  seq?: string;
  part?: number;
  parts?: number;
  /** Whether it has the name of the spec's full file. */
  isFull: boolean;
}

/** For `nameMatcher`. */
export const MAY_BE_PGP = { ending: `(?:${PGP_ENDING})?` };

function matchPattern(name: string, spec: EntitySpec, setting: "name" | "full"): NameMatch | null {
  const pattern = spec.manifest?.[setting];
  if (pattern === undefined) return null;
  const ending = String.raw`(?:\.gz|\.zip)?${MAY_BE_PGP.ending}`;
  // A listed source comes first, since it may hold the character that follows it in the pattern.
  const listed = spec.sources?.toSorted((a, b) => b.length - a.length).map(escapeRegExp);
  const found =
    (listed && nameMatcher(pattern, { sources: listed.join("|"), ending })(name)) ??
    nameMatcher(pattern, { ending })(name);
  if (!found) return null;
  const [part, parts] = [found.part, found.parts].map((text) => (text === undefined ? text : Number(text)));
  const date = found.date === undefined ? undefined : { text: found.date, format: found.format! };
  return { spec, date, source: found.source, seq: found.seq, part, parts, isFull: setting === "full" };
}

export const matchName = (name: string, spec: EntitySpec): NameMatch | null =>
  matchPattern(name, spec, "full") ?? matchPattern(name, spec, "name");

/** The date in a name. A month stands for its last day. */
export function dateInName({ text, format }: NonNullable<NameMatch["date"]>): IsoDate | undefined {
  const parse = valueParser({ type: "date", format: withDay(format) });
  const spellings = withDay(format) === format ? [text] : [31, 30, 29, 28].map((day) => `${day} ${text}`);
  return (
    timestampInName({ text, format })?.slice(0, 10) ?? spellings.map(parse).find((date) => typeof date === "string")
  );
}

/** `YYYY-MM-DD HH:mm:ss`, where the name gives a time. */
export function timestampInName({ text, format }: NonNullable<NameMatch["date"]>): string | undefined {
  if (!readingPattern(withDay(format)).fields.includes("hour")) return undefined;
  const timestamp = valueParser({ type: "timestamp", format })(text);
  return typeof timestamp === "string" ? timestamp : undefined;
}

/** The name's number or, under `sequence: any`, its time of day: 930 for 09:30. */
export function sequenceInName({ spec, seq, date }: NameMatch): number | null {
  if (seq !== undefined) return Number(seq);
  const timestamp = spec.sequence === "any" && date && timestampInName(date);
  if (!timestamp) return null;
  const { fields } = readingPattern(date.format);
  const digits = fields.includes("fraction") ? 9 : fields.includes("second") ? 6 : fields.includes("minute") ? 4 : 2;
  return Number(timestamp.slice(11).replace(/\D/g, "").padEnd(digits, "0").slice(0, digits));
}

/** The specs whose `manifest.name` or `manifest.full` fits this name, parents first. */
export function specsByName(name: string, specs: Specs): NameMatch[] {
  return [...specs.entities.values()].flatMap((spec) => matchName(name, spec) ?? []);
}

/** The name of another file in the same folder. */
export const beside = (name: string, other: string): string => posix.join(posix.dirname(name), other);

function sidecarName(name: string, spec: EntitySpec): string {
  return beside(
    name,
    spec.manifest!.sidecar!.replace("{name}", () => posix.basename(name)),
  );
}

/** Whether a file is a control file or has one, and the name of its partner. */
export function sidecarRole(name: string, specs: Specs): { sidecar: string } | { dataFile: string } | null {
  const withSidecars = [...specs.entities.values()].filter((spec) => spec.manifest?.sidecar !== undefined);
  for (const spec of withSidecars) {
    const own = nameMatcher(spec.manifest!.sidecar!, MAY_BE_PGP)(posix.basename(name))?.name;
    if (own !== undefined && matchName(beside(name, own), spec)) return { dataFile: beside(name, own) };
  }
  const spec = withSidecars.find((each) => matchName(name, each));
  return spec ? { sidecar: sidecarName(name, spec) } : null;
}
