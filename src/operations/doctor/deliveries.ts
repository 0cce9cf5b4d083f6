// Name patterns that can be read, but under which files would be refused, left in the inbox or loaded too soon.
import { posix } from "node:path";
import { companionName, COMPANIONS } from "../../format/delivery/companions.js";
import { takesShare } from "../../format/delivery/shares.js";
import { DEFAULT_DATE_FORMAT, PLACEHOLDER, readPlaceholder } from "../../format/name-pattern.js";
import { specsByName } from "../../format/names.js";
import { LEFT_ALONE } from "../../intake/inbox/subfolders.js";
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import { inboxName, type Inbox } from "../../spec/inbox-settings.js";
import type { IsoDate } from "../../values/column-type.js";
import { formatDate } from "../../values/date-format.js";

export function deliveryWarnings(specs: Specs, inboxes: Inbox[], today: IsoDate): string[] {
  const told = new Set<string>();
  return [...specs.entities.values()].flatMap((spec) => {
    const patterns = [spec.manifest?.name, spec.manifest?.full].filter((pattern) => pattern !== undefined);
    const ofNames = patterns.flatMap((pattern) => {
      const name = exampleOf(pattern, spec, today);
      const matching = specsByName(name, specs).map((match) => match.spec);
      const isNew = matching.length > 1 && !told.has(filesOf(matching));
      told.add(filesOf(matching));
      return [...neverSeen(spec, name, specs), ...(isNew ? sharingWarnings(matching, name, inboxes) : [])];
    });
    return [...ofNames, ...unprovedParts(spec)];
  });
}

const filesOf = (specs: EntitySpec[]) => specs.map(({ file }) => file).join(", ");

/** A name that fits a pattern. */
function exampleOf(pattern: string, { sources }: EntitySpec, today: IsoDate): string {
  const pieces = pattern.split(PLACEHOLDER).map((piece, at) => {
    if (at % 2 === 0) return piece;
    const { kind, argument } = readPlaceholder(piece);
    if (kind === "date") return formatDate(`${today} 09:30:00`, argument ?? DEFAULT_DATE_FORMAT);
    if (kind === "source") return sources?.[0] ?? "x";
    return kind === "*" || kind === "any"
      ? "x".repeat(Number(argument ?? 1))
      : "1".padStart(Number(argument ?? 1), "0");
  });
  return pieces.join("");
}

function sharingWarnings(matching: EntitySpec[], name: string, inboxes: Inbox[]): string[] {
  const fits = `A name such as ${name} fits ${filesOf(matching)}`;
  const whole = matching.filter((spec) => !takesShare(spec));
  if (whole.length > 0) {
    return [
      `${fits}, so a file without a manifest line would be quarantined. Narrow the patterns or, if the file holds ` +
        `several entities, give ${filesOf(whole)} a member, a sheet or records.take.`,
    ];
  }
  const settings = {
    calendar: ({ calendar }: EntitySpec) => calendar.name,
    sequence: ({ sequence }: EntitySpec) => sequence,
    sources: ({ sources }: EntitySpec) => sources?.toSorted().join(),
  };
  const differing = Object.entries(settings).filter(([, of]) => new Set(matching.map(of)).size > 1);
  const allowedIn = ({ entities }: Inbox) => matching.filter(({ entity }) => entities?.includes(entity) ?? true).length;
  const partial = inboxes.filter((inbox) => ![0, matching.length].includes(allowedIn(inbox)));
  return [
    ...differing.map(
      ([setting]) => `${fits}, which load together or not at all, and differ in their ${setting}. Make that the same.`,
    ),
    ...partial.map(
      (inbox) =>
        `${fits}, which load together or not at all, and the inbox ${inboxName(inbox)} may send only some of them. ` +
        "Add the others to its entities in gateway.yaml.",
    ),
  ];
}

function neverSeen(spec: EntitySpec, name: string, specs: Specs): string[] {
  const matches = specsByName(name, specs).filter((match) => match.spec === spec);
  return COMPANIONS.flatMap((kind) => {
    const wanted = companionName(name, matches, kind);
    if (wanted === undefined || !LEFT_ALONE.test(posix.basename(wanted))) return [];
    return (
      `${spec.entity} would wait in vain for ${wanted}: an inbox's hidden and temporary files are never read. ` +
      `Have the sender give it another name, and put that in manifest.${kind} of ${spec.file}.`
    );
  });
}

function unprovedParts({ entity, file, manifest }: EntitySpec): string[] {
  const name = manifest?.name ?? "";
  if (!name.includes("{part") || name.includes("{parts") || manifest!.done !== undefined) return [];
  return [
    `Nothing says when ${entity}'s last part has come, so a sender that pauses for longer than stall has half a ` +
      `delivery judged. In ${file}, put {parts} in manifest.name, or add manifest.done.`,
  ];
}
