// What each repair should do, in the model's terms: it changes statuses, and then held files are tried.
import { type Arrivals, type Entity, type Load, loadOnto, loadsOf, pass, waitsFor } from "./model.js";

type Arrival = Arrivals[number];

export const isPassed = (entity: Entity, arrivals: Arrivals, { file }: Arrival) =>
  loadsOf(entity, arrivals, file.source).some((load) => load.file.day >= file.day);

const loadedFrom = (arrivals: Arrivals, source: string | null, day: number) =>
  arrivals.filter(({ file, status }) => status === "loaded" && file.source === source && file.day >= day);

function change(entity: Entity, arrivals: Arrivals, changed: Arrival[], to: Partial<Arrival>): void {
  for (const arrival of changed) Object.assign(arrival, to);
  pass(entity, arrivals, []);
}

export function rewind(entity: Entity, arrivals: Arrivals, source: string | null, day: number): void {
  change(entity, arrivals, loadedFrom(arrivals, source, day + 1), { status: "rewound" });
}

export function retry(entity: Entity, arrivals: Arrivals, chosen: Arrival[]): void {
  change(entity, arrivals, chosen, { status: "held" });
}

export function approve(entity: Entity, arrivals: Arrivals, arrival: Arrival): void {
  arrival.file.approved = true;
  retry(entity, arrivals, [arrival]);
}

export function discard(entity: Entity, arrivals: Arrivals, arrival: Arrival): void {
  change(entity, arrivals, [arrival], { status: "discarded", again: false });
}

export function skip(entity: Entity, arrivals: Arrivals, source: string | null, day: number): void {
  (entity.skips ??= []).push({ source, day });
  pass(entity, arrivals, []);
}

/** The tables follow from the loaded files, so loading those again changes nothing. */
export function rebuild(entity: Entity, arrivals: Arrivals): void {
  pass(entity, arrivals, []);
}

/** Returns words from the message with which it is refused, or null. */
export function replace(entity: Entity, arrivals: Arrivals, arrival: Arrival, force: boolean): string | null {
  const { file } = arrival;
  const loads = loadsOf(entity, arrivals, file.source);
  const before: Load | undefined = loads.findLast((load) => load.file.day < file.day);
  if (waitsFor(entity, file.source, before?.file.day ?? 0) < file.day) return "is waiting for";

  const old = loads.find((load) => load.file.day === file.day);
  const onto = (approved?: boolean) => loadOnto(entity, before?.versions ?? [], { ...file, approved });
  // An approved deletion stands for a correction that deletes no more.
  const approved = file.approved || (old?.file.approved && (onto(true)?.counts.deleted ?? 0) <= old.counts.deleted);
  if (!onto(approved)) {
    change(entity, arrivals, [arrival], { status: "quarantined" });
    return null;
  }
  let { versions } = onto(approved)!;
  for (const later of force ? [] : loads.filter((load) => load.file.day > file.day)) {
    const again = loadOnto(entity, versions, later.file);
    if (!again) return `${later.file.name} (file ${arrivals.findIndex((each) => each.file === later.file) + 1},`;
    ({ versions } = again);
  }
  file.approved = approved;
  for (const other of loadedFrom(arrivals, file.source, file.day))
    Object.assign(other, other.file.day === file.day ? { status: "replaced" } : { status: "held", again: true });
  for (const other of arrivals) {
    if (other.status === "quarantined" && other.file.source === file.source && other.file.day === file.day)
      Object.assign(other, { status: "replaced", again: false });
  }
  change(entity, arrivals, [arrival], { status: "loaded" });
  return null;
}
