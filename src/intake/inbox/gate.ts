// The files of one delivery stay in their inbox until all of them have come, and are then taken together.
import { quickTransaction } from "../../control/control.js";
import { filesWithStatus, updateFile, type FileRecord } from "../../control/files.js";
import { companionName, companionRole, COMPANIONS } from "../../format/delivery/companions.js";
import {
  awaitedIn,
  fileSets,
  filesOf,
  isInParts,
  nameKey,
  statedParts,
  takesSets,
} from "../../format/delivery/sets.js";
import type { FileSet, Named } from "../../format/delivery/sets.js";
import { specsByName } from "../../format/names.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import { earlierDelivery, isLoose } from "../join-sets.js";
import { inboxOf, pathOf } from "../places.js";
import { isReady } from "./clock-steps.js";
import type { Arrival } from "./find.js";
import { statFile } from "./signature.js";

/** A file in an inbox, or one that has been taken and waits for the others of its delivery. */
type Member = Named & { arrival?: Arrival; held?: FileRecord };

interface Wait {
  reason: string;
  awaited?: string;
}

/** The members of each inbox. */
function membersOf(home: Home, specs: Specs, arrivals: Arrival[]): Member[][] {
  if (arrivals.length === 0 || !takesSets(specs)) return [];
  const held = filesWithStatus(home, "held").filter((record) => isLoose(home, record));
  return [...new Set(arrivals.map(inboxOf))].map((inbox) => {
    const own = arrivals.filter((arrival) => inboxOf(arrival) === inbox);
    const members: Member[] = [
      ...held.map((record) => ({ ...record, held: record })),
      ...own.map((arrival) => ({ ...arrival.record, name: arrival.name, arrival })),
    ];
    return [...new Map(members.map((member) => [nameKey(member.name), member])).values()];
  });
}

/** Tells each data file of its checksum and its marker, which bear on whether it is complete. */
export function findCompanions(home: Home, specs: Specs, arrivals: Arrival[]): void {
  for (const members of membersOf(home, specs, arrivals)) {
    const byName = new Map(members.map((member) => [nameKey(member.name), member]));
    const fileOf = (member?: Member) =>
      member ? (member.arrival?.file ?? statFile(pathOf(home, member.held!)!)) : null;
    for (const { name, arrival } of members) {
      const matches = arrival && !companionRole(name, specs) ? specsByName(name, specs) : [];
      for (const kind of COMPANIONS) {
        const wanted = companionName(name, matches, kind);
        if (wanted !== undefined)
          (arrival!.companions ??= {})[kind] = { name: wanted, file: fileOf(byName.get(nameKey(wanted))) };
      }
    }
  }
}

/** The arrivals that must stay for the sake of other files. Each one's record says why. */
export function keptBack(home: Home, specs: Specs, arrivals: Arrival[], isSettled: (arrival: Arrival) => boolean) {
  const waits = new Map<Member, Wait>();
  for (const members of membersOf(home, specs, arrivals)) {
    const { sets, lone } = fileSets(members, specs);
    for (const set of sets) {
      const wait = waitOf(home, set, isSettled);
      for (const member of wait ? filesOf(set) : []) waits.set(member, wait!);
      const own = set.data.flatMap(({ file }) => file.arrival ?? []);
      const bytes = own.reduce((sum, { file }) => sum + file.size, 0);
      for (const arrival of own) arrival.deliveryBytes = bytes;
    }
    // One marker may stand for several deliveries, and must stay until all of them go.
    for (const set of sets) {
      const shared = set.companions.find((companion) => waits.has(companion));
      const reason = `It waits for other files that ${shared?.name} stands for.`;
      for (const member of shared ? filesOf(set) : []) if (!waits.has(member)) waits.set(member, { reason });
    }
    for (const member of lone) {
      // A copy may bring the marker first, and long before the rest.
      if (companionRole(member.name, specs)!.kind === "done")
        waits.set(member, {
          reason: "It is a marker, and the files that it stands for have not come.",
          awaited: `the files that ${member.name} stands for`,
        });
      else if (member.arrival && !isQuiet(member.arrival))
        waits.set(member, { reason: "It is a checksum file, and its data file has not come." });
    }
  }
  const kept = [...waits].flatMap(([{ arrival }, wait]) => (arrival ? { arrival, ...wait } : []));
  recordWaits(home, kept, isSettled);
  return new Set(kept.map(({ arrival }) => arrival));
}

function isQuiet({ record, inbox, remote }: Arrival): boolean {
  const sighting = record?.sighting;
  return !!sighting && isReady({ ...sighting, readyAt: sighting.since + inbox.stall }, remote?.listedAt);
}

function waitOf(home: Home, set: FileSet<Member>, isSettled: (arrival: Arrival) => boolean): Wait | null {
  const arrivals = filesOf(set).flatMap(({ arrival }) => arrival ?? []);
  const lacks = awaitedIn(set, ["done"]);
  // A late or corrected part joins the delivery that came before it.
  const isIncomplete = lacks !== null && !earlierDelivery(home, set);
  const awaited = isIncomplete || lacks === null ? (awaitedIn(set) ?? undefined) : undefined;
  const waitsFor = awaited && { reason: `It waits for ${awaited}.`, awaited };
  if (isIncomplete) return waitsFor || null;
  if (!arrivals.every(isSettled))
    return waitsFor || { reason: "It waits for other files of its delivery to be complete." };

  const mayGrow = lacks !== null || (isInParts(set) && statedParts(set) === undefined);
  if (!mayGrow || arrivals.every(isQuiet)) return null;
  return { reason: "More parts may be on their way. They are all taken once none has changed for the inbox's stall." };
}

function recordWaits(
  home: Home,
  kept: (Wait & { arrival: Arrival })[],
  isSettled: (arrival: Arrival) => boolean,
): void {
  const changed = kept.flatMap(({ arrival, reason, awaited }) => {
    const { record } = arrival;
    if (!record?.sighting) return [];
    // A file that is itself incomplete keeps its own reason.
    const why = awaited || isSettled(arrival) || record.sighting.state === "whole" ? reason : record.reason;
    if (why === record.reason && awaited === record.sighting.awaited) return [];
    return { record, changes: { reason: why, sighting: { ...record.sighting, awaited } } };
  });
  if (changed.length > 0)
    quickTransaction(home, () => changed.forEach(({ record, changes }) => updateFile(home, record, changes)));
}
