// What each repair does to the model: it changes the statuses of whole deliveries, and then the held ones are tried.
import { type Arrival, inLoadOrder, loadedIn, loadsOf, type Model, pass, type Role } from "./model.js";
import { sharesOf, type Slot, slotOf, supersede, trialLoad, verdict } from "./model.js";

export function change(model: Model, arrivals: Arrival[], to: Partial<Arrival>): void {
  for (const arrival of arrivals) Object.assign(arrival, to);
  pass(model);
}

const dependantsFrom = (model: Model, feed: Role, day: number) =>
  feed === "parent" && model.setup.parent.keyed ? loadedIn(model, "child").filter((each) => each.day >= day) : [];

/** Without a number, to the end of the day. */
export function rewind(model: Model, feed: Role, { day, number }: Slot): void {
  const later = loadedIn(model, feed).filter((each) => slotOf(each) > slotOf({ day, number: number ?? 99 }));
  change(model, [...later, ...dependantsFrom(model, feed, later[0].day)], { status: "rewound" });
}

/** An approved deletion stands for a correction that deletes no more. */
function approvalsOf(before: Model, model: Model, arrival: Arrival): Role[] {
  return sharesOf(model.setup, arrival.feed).filter((role) => {
    const old = loadsOf(model, role).find(({ file }) => file.day === slotOf(arrival));
    const deleted = trialLoad(before, { ...arrival, approved: ["parent", "child"] }, role)?.counts.deleted ?? 0;
    return arrival.approved.includes(role) || (old?.file.approved && deleted <= old.counts.deleted);
  });
}

/** `refused` changes nothing, `called off` quarantines the file, and `forced` leaves later ones held. */
export function replace(model: Model, arrival: Arrival, force: boolean) {
  const { feed, day } = arrival;
  const undone = loadedIn(model, feed).filter((each) => slotOf(each) >= slotOf(arrival));
  const later = undone.filter((each) => slotOf(each) > slotOf(arrival));
  const kept = model.arrivals.filter((each) => each.status === "loaded" && !undone.includes(each));
  const trial: Model = { ...model, arrivals: kept, incomplete: [] };

  const approved = approvalsOf(trial, model, arrival);
  const status = verdict(trial, { ...arrival, approved, hasLoaded: true });
  if (status === "quarantined") change(model, [arrival], { status });
  if (status !== "loaded") return status === "quarantined" ? "called off" : "refused";
  kept.push({ ...arrival, approved, status });
  while (later.length > 0 && verdict(trial, later[0]) === "loaded") kept.push(later.shift()!);
  if (later.length > 0 && !force) return "refused";

  const leftOver = later.length > 0 ? [...later, ...dependantsFrom(model, feed, Math.max(day, later[0].day))] : [];
  for (const each of leftOver.sort(inLoadOrder)) Object.assign(each, { status: "held", again: true });
  for (const each of undone) if (slotOf(each) === slotOf(arrival)) each.status = "replaced";
  supersede(model, arrival);
  change(model, [arrival], { status, approved, hasLoaded: true, again: false });
  return later.length > 0 ? "forced" : "replace";
}
