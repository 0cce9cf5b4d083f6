// What the gateway should do with numbered files, parts and bundles. It shares no code with src/.
// The rows of one delivery are judged by the plain model, with the delivery's slot in place of its day.
import { type Entity, type Load, loadOnto, type Row } from "../model.js";

/** The child looks up its NAME in the parent, if that has a key. */
export const ROLES = ["parent", "child"] as const;
export type Role = (typeof ROLES)[number];

export interface Setup extends Record<Role, Entity> {
  sequence: "none" | "daily" | "running" | "any" | "arrival";
  /** `counted` parts state their number, and a `folder` of them has a marker. */
  packing: "single" | "counted" | "folder";
  hasChecksum: boolean;
  /** With `none`, the child is a feed of its own, with one plain file a day. */
  bundle: "none" | "zip" | "lines";
}

export interface Part {
  number: number;
  /** A `stamp` keeps rows without a key from repeating by chance. */
  rows: Record<Role, (Row & { stamp?: number })[]>;
  /** Its checksum is wrong, or it lacks a member. */
  isSpoilt?: boolean;
}

export interface Slot {
  /** The feeds start on day 1, and expect every day. */
  day: number;
  number: number | null;
}

export interface Delivery extends Slot {
  /** The entity that takes it, or its first share. */
  feed: Role;
  isFull?: boolean;
  parts: Part[];
}

export interface Arrival extends Delivery {
  status: "held" | "loaded" | "duplicate" | "quarantined" | "replaced" | "rewound" | "discarded";
  /** The shares that may delete every row. */
  approved: Role[];
  hasLoaded?: boolean;
  /** A repair has yet to load it again. */
  again?: boolean;
}

export interface Model {
  setup: Setup;
  /** In the order in which they became whole. */
  arrivals: Arrival[];
  /** The deliveries of which only some files have come. */
  incomplete: Delivery[];
  /** Of the parent's feed. */
  skippedNumbers: Slot[];
}

export const slotOf = ({ day, number }: Slot) => day * 100 + (number ?? 0);
export const dayOf = (slot: number | null) => slot && Math.floor(slot / 100);

export const sharesOf = ({ bundle }: Setup, feed: Role): readonly Role[] => (bundle === "none" ? [feed] : ROLES);
export const feedOf = ({ bundle }: Setup, role: Role): Role => (bundle === "none" ? role : "parent");
export const sequenceOf = (setup: Setup, role: Role) => (feedOf(setup, role) === "parent" ? setup.sequence : "none");

/** In the order of their slots. */
export const loadedIn = ({ arrivals }: Model, feed: Role) =>
  arrivals.filter((each) => each.feed === feed && each.status === "loaded").sort((a, b) => slotOf(a) - slotOf(b));

/** The lines of one file are one body, whoever takes them. */
const bodyOf = ({ bundle }: Setup, { parts }: Delivery, role: Role) =>
  JSON.stringify(parts.map(({ rows }) => (bundle === "lines" ? rows : rows[role])));

type ShareLoad = Load & { arrival: Arrival };

/** An entity's loads in force. They end before one whose rows would quarantine it. */
export function loadsOf(model: Model, role: Role): ShareLoad[] {
  const { setup } = model;
  const parents = role === "child" && setup.parent.keyed ? loadsOf(model, "parent") : null;
  const loads: ShareLoad[] = [];
  for (const arrival of loadedIn(model, feedOf(setup, role))) {
    // A share sees the parent of its own delivery, and any other file the parent at the end of its date.
    const seen = parents?.findLast(({ arrival: other }) =>
      setup.bundle === "none" ? other.day <= arrival.day : other === arrival,
    );
    const nameOf = ({ code }: Row) => seen?.versions.find(({ row, to }) => row.code === code && !to)?.row.name ?? null;
    const rows = arrival.parts.flatMap((part) => part.rows[role]);
    const load = loadOnto(setup[role], loads.at(-1)?.versions ?? [], {
      name: "",
      source: null,
      day: slotOf(arrival),
      rows: parents ? rows.map((row) => ({ ...row, name: row.deletes ? null : nameOf(row) })) : rows,
      body: bodyOf(setup, arrival, role),
      approved: arrival.approved.includes(role),
      isFull: arrival.isFull,
    });
    if (!load) break;
    loads.push({ ...load, arrival });
  }
  return loads;
}

/** The load that a share would make after those in force, unless its rows quarantine it. */
export function trialLoad(model: Model, arrival: Arrival, role: Role): Load | undefined {
  const trial: Arrival = { ...arrival, status: "loaded" };
  return loadsOf({ ...model, arrivals: [...model.arrivals, trial] }, role).find((load) => load.arrival === trial);
}

function isSkipped({ setup, skippedNumbers }: Model, { day, number }: Slot): boolean {
  return skippedNumbers.some((skip) => skip.number === number && (setup.sequence === "running" || skip.day === day));
}

/** The number that the parent's feed waits for on a day, or null where any will do. */
export function awaitedNumber(model: Model, day: number): number | null {
  const { sequence } = model.setup;
  const before = loadedIn(model, "parent").findLast(
    (each) => each.number && (sequence !== "daily" || each.day === day),
  );
  if (sequence !== "daily" && !(sequence === "running" && before)) return null;
  let number = (before?.number ?? 0) + 1;
  while (isSkipped(model, { day, number })) number++;
  return number;
}

function mustWait(model: Model, { feed, day, number }: Arrival): boolean {
  const { setup, arrivals, incomplete } = model;
  const last = loadedIn(model, feed).at(-1);
  if (day > (last?.day ?? 0) + 1) return true;
  if (feed === "child") return setup.parent.keyed && day > (loadedIn(model, "parent").at(-1)?.day ?? 0);
  if (number! > (awaitedNumber(model, day) ?? Infinity)) return true;
  if (setup.sequence !== "daily" || !last) return false;
  // Nobody knows a date's last number, so only a file that has come can keep the date open.
  const unfinished = [...incomplete, ...arrivals.filter(({ status }) => status === "held" || status === "quarantined")]
    .filter((other) => other.feed === feed && other.day < day)
    .sort((a, b) => slotOf(b) - slotOf(a));
  return unfinished.length > 0 && slotOf(unfinished[0]) > slotOf(last) && !isSkipped(model, unfinished[0]);
}

/** The delivery in force of which this one is a resend. */
function twinOf(model: Model, arrival: Arrival): Arrival | undefined {
  const { setup } = model;
  const loaded = loadedIn(model, arrival.feed);
  const isByArrival = sequenceOf(setup, arrival.feed) === "arrival" && !arrival.hasLoaded;
  return loaded.findLast(
    (other) =>
      (slotOf(other) === slotOf(arrival) || (isByArrival && other === loaded.at(-1) && other.day === arrival.day)) &&
      sharesOf(setup, arrival.feed).every((role) => bodyOf(setup, other, role) === bodyOf(setup, arrival, role)),
  );
}

export function verdict(model: Model, arrival: Arrival): Arrival["status"] {
  const { setup } = model;
  const shares = sharesOf(setup, arrival.feed);
  const loaded = loadedIn(model, arrival.feed);
  const repeats = (role: Role) =>
    !setup[role].keyed &&
    arrival.parts.some(({ rows }) => rows[role].length > 0) &&
    loaded.some((other) => bodyOf(setup, other, role) === bodyOf(setup, arrival, role));

  if (arrival.parts.some(({ isSpoilt }) => isSpoilt)) return "quarantined";
  if (twinOf(model, arrival)) return "duplicate";
  if (loaded.some((other) => slotOf(other) >= slotOf(arrival)) || shares.some(repeats)) return "quarantined";
  if (mustWait(model, arrival)) return "held";
  return shares.every((role) => trialLoad(model, arrival, role)) ? "loaded" : "quarantined";
}

/** Where no calendar would, a file that a repair has yet to load again holds up the later ones and their dependants. */
function isBehindRepair({ setup, arrivals }: Model, arrival: Arrival): boolean {
  // One that has yet to be given its number comes last.
  const slot = slotOf({ ...arrival, number: arrival.number ?? (setup.sequence === "arrival" ? 99 : 0) });
  const isBefore = (other: Arrival) =>
    arrival.feed === "parent" ? slotOf(other) < slot : setup.parent.keyed && other.day <= arrival.day;
  return (
    setup.sequence !== "none" && arrivals.some((other) => other.again && other.feed === "parent" && isBefore(other))
  );
}

function nextByArrival({ arrivals }: Model, { feed, day }: Arrival): number {
  const given = arrivals.filter(({ status }) => ["loaded", "held", "quarantined", "rewound"].includes(status));
  return Math.max(0, ...given.map((other) => (other.feed === feed && other.day === day && other.number) || 0)) + 1;
}

/** A later delivery of several files goes on waiting, since it may hold a part that this one lacks. */
export function supersede({ setup, arrivals }: Model, loaded: Arrival): void {
  const hasSeveralFiles = setup.hasChecksum || (loaded.feed === "parent" && setup.packing !== "single");
  for (const other of hasSeveralFiles ? arrivals.slice(0, arrivals.indexOf(loaded)) : arrivals) {
    if (other.status === "quarantined" && other.feed === loaded.feed && slotOf(other) === slotOf(loaded))
      Object.assign(other, { status: "replaced", again: false });
  }
}

/** By date, then a repair's, then parents first, then by number. One that has yet to be given its number comes last. */
export const inLoadOrder = (a: Arrival, b: Arrival) =>
  a.day - b.day || +!a.again - +!b.again || b.feed.localeCompare(a.feed) || (a.number ?? 99) - (b.number ?? 99);

function judge(model: Model, arrival: Arrival): void {
  const { again } = arrival;
  const isSound = !arrival.parts.some(({ isSpoilt }) => isSpoilt);
  if (isBehindRepair(model, arrival)) return;
  if (sequenceOf(model.setup, arrival.feed) === "arrival") arrival.number ??= nextByArrival(model, arrival);
  if (isSound) arrival.number = (twinOf(model, arrival) ?? arrival).number;
  arrival.status = verdict(model, arrival);
  arrival.again &&= arrival.status === "held" || arrival.status === "quarantined";
  arrival.hasLoaded ||= arrival.status === "loaded";
  if (arrival.status === "loaded" && !again) supersede(model, arrival);
}

/** One pass: these deliveries have become whole, and the held ones are tried for as long as any is decided. */
export function pass(model: Model, deliveries: Delivery[] = []): void {
  for (const delivery of deliveries) model.arrivals.push({ ...delivery, status: "held", approved: [] });
  for (let isMoving = true; isMoving;) {
    const held = model.arrivals.filter(({ status }) => status === "held").sort(inLoadOrder);
    for (const arrival of held) judge(model, arrival);
    isMoving = held.some(({ status }) => status === "loaded");
  }
}
