// The model's setups and deliveries, as the specs and files that the gateway is given.
import { createHash } from "node:crypto";
import { text, zipOf } from "../deliveries.js";
import { dateOf } from "../scenarios.js";
import { type Delivery, feedOf, type Part, type Role, ROLES, sequenceOf, type Setup } from "./model.js";
import { sharesOf, type Slot } from "./model.js";

export type Files = Record<string, string | Uint8Array>;

export const slotInWords = ({ day, number }: Slot) =>
  `${day === 0 ? "2024-02-29" : dateOf(day)}${number === null ? "" : `#${number}`}`;

const hasOwnNames = ({ parent }: Setup, role: Role) => role === "parent" || !parent.keyed;
const columnsOf = (setup: Setup, role: Role) => [
  "CODE",
  ...(hasOwnNames(setup, role) ? ["NAME"] : []),
  "AMOUNT",
  "ACTION",
];

export const takesFullFiles = ({ parent, bundle, packing, sequence }: Setup) =>
  parent.mode === "delta" && bundle === "none" && packing === "single" && sequence !== "arrival";

function manifestOf(setup: Setup, feed: Role) {
  const { sequence, packing, bundle, hasChecksum } = setup;
  const checksum = hasChecksum && { checksum: "{name}.md5" };
  if (feed === "child") return { name: "child-{date}.csv", ...checksum };
  const stem = `main-{date}${sequence === "none" || sequence === "arrival" ? "" : "-{seq}"}`;
  const part = { single: "", counted: "-{part}of{parts}", folder: "/part-{part}" }[packing];
  return {
    name: `${stem}${part}.${bundle === "zip" ? "zip" : "csv"}`,
    ...(takesFullFiles(setup) && { full: "full-{date}.csv" }),
    ...(packing === "folder" && { done: "_SUCCESS" }),
    ...checksum,
  };
}

export function specOf(setup: Setup, names: Record<Role, string>, role: Role): string {
  const { mode, keyed, duplicates, maxRejects } = setup[role];
  const types = { CODE: { type: "text", required: true }, AMOUNT: { type: "decimal", scale: 2 } } as Record<
    string,
    object
  >;
  const columns = [...(setup.bundle === "lines" ? ["KIND"] : []), ...columnsOf(setup, role)];
  return JSON.stringify({
    entity: names[role],
    mode,
    sequence: sequenceOf(setup, role).replace("arrival", "any"),
    start: dateOf(1),
    due: "never",
    maxRejects,
    import: setup[role].import,
    delimiter: "|",
    manifest: manifestOf(setup, feedOf(setup, role)),
    ...(keyed && { key: ["CODE"], duplicates }),
    ...(mode === "delta" && { deleteWhen: "ACTION = 'D'" }),
    ...(setup.bundle === "zip" && { member: `${role}.csv` }),
    ...(setup.bundle === "lines" && { header: false, records: { skip: ["#*"], take: `${role}|*` } }),
    columns: Object.fromEntries(columns.map((name) => [name, types[name] ?? "text"])),
    ...(!hasOwnNames(setup, role) && {
      lookups: { up: { entity: names.parent, on: { CODE: "CODE" }, missing: "allow" } },
      derive: { NAME: { type: "text", from: "up.NAME" } },
    }),
  });
}

function nameOf(setup: Setup, { feed, day, number, isFull, parts }: Delivery, part: Part): string {
  const { name, full } = manifestOf(setup, feed) as { name: string; full?: string };
  const values = { date: dateOf(day)!.replaceAll("-", ""), seq: number, part: part.number, parts: parts.length };
  return (isFull ? full! : name).replace(/\{(\w+)\}/g, (_, key: keyof typeof values) => String(values[key]));
}

function linesOf(setup: Setup, { rows }: Part, role: Role): string[] {
  return rows[role].map(({ code, name, amount, deletes, stamp = "" }) => {
    const AMOUNT = typeof amount === "number" ? amount / 100 : amount;
    const cells: Record<string, unknown> = { CODE: code, NAME: name, AMOUNT, ACTION: deletes ? "D" : `U${stamp}` };
    return columnsOf(setup, role)
      .map((column) => cells[column])
      .join("|");
  });
}

function contentOf(setup: Setup, feed: Role, part: Part): string | Uint8Array {
  const table = (role: Role) => text(columnsOf(setup, role).join("|"), ...linesOf(setup, part, role));
  if (setup.bundle === "none") return table(feed);
  if (setup.bundle === "lines")
    return text("# both", ...ROLES.flatMap((role) => linesOf(setup, part, role).map((line) => `${role}|${line}`)));
  const members = part.isSpoilt && !setup.hasChecksum ? ROLES.slice(0, 1) : ROLES;
  return zipOf(Object.fromEntries(members.map((role) => [`${role}.csv`, table(role)])));
}

/** A part's data file, and then its checksum if it has one. */
export function filesOfPart(setup: Setup, delivery: Delivery, part: Part): Files {
  const [name, content] = [nameOf(setup, delivery, part), contentOf(setup, delivery.feed, part)];
  const sum = createHash("md5")
    .update(part.isSpoilt ? "other" : content)
    .digest("hex");
  return { [name]: content, ...(setup.hasChecksum && { [`${name}.md5`]: `${sum}\n` }) };
}

export function markerOf(setup: Setup, delivery: Delivery): Files {
  if (setup.packing !== "folder" || delivery.feed === "child") return {};
  return { [nameOf(setup, delivery, delivery.parts[0]).replace(/[^/]+$/, "_SUCCESS")]: "" };
}

export const filesOf = (setup: Setup, delivery: Delivery): Files =>
  Object.assign(markerOf(setup, delivery), ...delivery.parts.map((part) => filesOfPart(setup, delivery, part)));

/** `file:line` for each row of a share. */
export function placesOf(setup: Setup, delivery: Delivery, role: Role): string[] {
  return delivery.parts.flatMap((part) => {
    const above = setup.bundle === "lines" && role === "child" ? part.rows.parent.length : 0;
    return part.rows[role].map((_, at) => `${nameOf(setup, delivery, part)}:${2 + above + at}`);
  });
}

/** Two parts with the same rows are refused, which the examples cover. */
export function hasTwinParts(setup: Setup, { feed, parts }: Delivery): boolean {
  return sharesOf(setup, feed).some((role) => {
    const bodies = parts.map((part) => linesOf(setup, part, role).join()).filter(Boolean);
    return new Set(bodies).size < bodies.length;
  });
}
