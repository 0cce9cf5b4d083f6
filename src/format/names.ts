// What a file's name says: its spec, date and source, and which control file goes with it.
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { datePatternSource, withDay } from "../values/date-format.js";
import { valueParser } from "../values/parse.js";
import { escapeRegExp } from "../values/text.js";
import { wildcardExpression } from "./wildcards.js";

export interface NameMatch {
  spec: EntitySpec;
  /** As the name spells it, with the format to read it by. */
  date?: { text: string; format: string };
  source?: string;
}

const DEFAULT_DATE_FORMAT = "yyyyMMdd";

function matchName(name: string, spec: EntitySpec): NameMatch | null {
  const pattern = spec.manifest?.name;
  if (pattern === undefined) return null;
  const groups: string[] = [];
  let format = DEFAULT_DATE_FORMAT;
  const sourceOf = (sources: string): string => {
    groups.length = 0;
    const parts = pattern.normalize().split(/(\*+|\{source\}|\{date(?::[^}]*)?\})/);
    const pieces = parts.map((part, at) => {
      if (at % 2 === 0) return escapeRegExp(part);
      if (part.startsWith("*")) return ".*?";
      groups.push(part);
      if (part === "{source}") return `(${sources})`;
      format = part.slice("{date:".length, -1) || DEFAULT_DATE_FORMAT;
      return `(${datePatternSource(format)})`;
    });
    return `^${pieces.join("")}(?:\\.gz|\\.zip)?$`;
  };
  // A listed source comes first, since it may hold the character that follows it in the pattern.
  const listed = (spec.sources ?? []).toSorted((a, b) => b.length - a.length).map(escapeRegExp);
  for (const sources of listed.length > 0 ? [listed.join("|"), ".+?"] : [".+?"]) {
    const found = wildcardExpression(sourceOf(sources), pattern.split(/\*+|\{source\}/).length - 1).exec(
      name.normalize(),
    );
    if (!found) continue;
    const group = (start: string): string | undefined =>
      found[groups.findIndex((part) => part.startsWith(start)) + 1 || -1];
    const text = group("{date");
    return { spec, date: text === undefined ? undefined : { text, format }, source: group("{source") };
  }
  return null;
}

/** The date in a name. A month stands for its last day. */
export function dateInName({ text, format }: NonNullable<NameMatch["date"]>): IsoDate | undefined {
  const parse = valueParser({ type: "date", format: withDay(format) });
  const spellings = withDay(format) === format ? [text] : [31, 30, 29, 28].map((day) => `${day} ${text}`);
  return spellings.map(parse).find((date) => typeof date === "string");
}

/** The specs whose `manifest.name` fits this name. */
export function specsByName(name: string, specs: Specs): NameMatch[] {
  return [...specs.entities.values()].flatMap((spec) => matchName(name, spec) ?? []);
}

function sidecarName(name: string, spec: EntitySpec): string | undefined {
  return spec.manifest?.sidecar?.replace("{name}", () => name);
}

function dataName(name: string, pattern: string): string | undefined {
  return new RegExp(`^${pattern.split("{name}").map(escapeRegExp).join("(.+)")}$`, "i").exec(name)?.[1];
}

/** Whether a file is a control file or has one, and the name of its partner. */
export function sidecarRole(name: string, specs: Specs): { sidecar: string } | { dataFile: string } | null {
  const withSidecars = [...specs.entities.values()].filter((spec) => spec.manifest?.sidecar !== undefined);
  for (const spec of withSidecars) {
    const dataFile = dataName(name, spec.manifest!.sidecar!);
    if (dataFile !== undefined && matchName(dataFile, spec)) return { dataFile };
  }
  const spec = withSidecars.find((each) => matchName(name, each));
  return spec ? { sidecar: sidecarName(name, spec)! } : null;
}
