// What the page offers to do about a file, going by where its feed stands now.
import { isOnCalendar } from "../../calendar/calendar.js";
import { fileById, historyOf, isPending, type FileRecord } from "../../control/files.js";
import type { FileFindings } from "../../control/findings.js";
import { passedFiles } from "../../control/passed-files.js";
import { pathOf } from "../../intake/places.js";
import { ownerOfRows } from "../../intake/report/mend-steps.js";
import { stepsFor } from "../../intake/report/next-steps.js";
import { whyNotMend } from "../../repair/mend/subject.js";
import { includesDate } from "../../values/date-range.js";
import { parseFeed } from "../../values/feed.js";
import { slotInWords, type Slot } from "../../values/slot.js";
import { choicesFor } from "../repairs/decisions.js";
import { isFurther } from "../standing.js";
import { setOf } from "../waiting-sets.js";
import { rewoundGroups } from "./rewound.js";
import { standingOf, type Standing } from "./standing.js";
import { knownFeed, setsOf, type ViewerContext } from "./viewer.js";

export function remediesFor(viewer: ViewerContext, record: FileRecord, findings: FileFindings) {
  const { status, entity, date, sequence } = record;
  const feed = knownFeed(viewer.specs, record);
  const lack = isPending(status) ? setOf(setsOf(viewer), record)?.lack : null;
  const standing = feed === null ? undefined : standingOf(viewer).find((each) => each.feed === feed);
  const steps = stepsFor(viewer.home, record, findings);
  const [hold] = status === "held" ? findings.problems : [];
  return {
    steps,
    choices: choicesOn(viewer, record),
    canMend: canMend(viewer, record, findings),
    /** The loaded file whose mended rejected rows these seem to be. */
    rowsOf: ownerOfRows(viewer.home, record)?.name,
    /** The step that puts this file in its place together with others. */
    backFill: steps.find(({ command, words }) => command === "replace" && words[0] === "--all"),
    /** The date, or date and number, that a held file waits for. */
    missingDate: hold?.code === "date-gap" ? missingBefore(record, hold.awaited, standing) : null,
    /** The parts, marker or checksum that its delivery lacks. */
    lacks: lack?.what ?? null,
    hasParts: findings.problems.some(({ file }) => file !== undefined),
    /** The feed that a held file waits for. */
    parentFeed: hold?.code === "parent-behind" ? hold.value : null,
    /** Its own date, or date and number, where the feed can do without that. */
    skippable:
      status === "quarantined" && standing && date !== null ? skippable(viewer, standing, { date, sequence }) : null,
    needsRebuild: status === "held" && viewer.target.toRebuild.some((each) => each.entity === entity),
    rewound: standing && (status === "held" || status === "rewound") ? rewoundGroups(viewer, [standing]) : [],
    entity,
  };
}

/** A delivery whose parts do not fit together needs the sender's files, and not a correction of one. */
function canMend({ specs }: ViewerContext, record: FileRecord, { problems }: FileFindings): boolean {
  const lacksFiles = record.contents !== null && problems.some(({ code, line }) => /^manifest-/.test(code) && !line);
  return ["quarantined", "loaded"].includes(record.status) && !lacksFiles && whyNotMend(specs, record) === null;
}

/** A quarantined file of mended rejected rows, and the id of the loaded file that they are from. */
export function rowsToJoin({ home }: ViewerContext, id: number) {
  const record = fileById(home, id);
  const owner = record && ownerOfRows(home, record);
  return owner && { id: owner.id, file: { name: record.name, path: pathOf(home, record)! } };
}

/** Whether `replace --all` has anything to do, for a feed, an entity, or else the whole home. */
export function hasPassedFiles({ home }: ViewerContext, feed: string | undefined): boolean {
  return passedFiles(home, feed === undefined ? null : parseFeed(feed), 1).length > 0;
}

function missingBefore({ date }: FileRecord, awaited: string | undefined, standing: Standing | undefined) {
  const number = standing?.awaited.find(({ kind }) => kind === "number");
  if (number) return slotInWords(number);
  if (!awaited || awaited.includes("#") || !standing?.next) return awaited ?? null;
  return standing.next < date! ? standing.next : null;
}

function skippable(viewer: ViewerContext, standing: Standing, slot: Slot): string | null {
  const { sequence } = viewer.specs.entities.get(standing.entity)!;
  if (slot.sequence == null || sequence === "any") return waitsFor(viewer, standing, slot.date) ? slot.date : null;
  return isFurther({ last: slot.date, lastSequence: slot.sequence }, standing.position) ? slotInWords(slot) : null;
}

/** A file that never loaded, and that a good one has replaced, is done with. One that did load can be put back. */
function choicesOn({ home }: ViewerContext, { id, status }: FileRecord) {
  const choices = choicesFor(home, id);
  if (status !== "replaced") return choices;
  const hasLoaded = historyOf(home, id).some((event) => event.status === "loaded");
  return choices.filter((choice) => hasLoaded && choice === "replace");
}

function waitsFor({ specs }: ViewerContext, { entity, position }: Standing, date: string): boolean {
  const { calendar, start = date, end = date } = specs.entities.get(entity)!;
  const isExpected = isOnCalendar(calendar, date) && start <= date && date <= end;
  return isExpected && date > (position.last ?? "") && !includesDate(position.skips, date);
}
