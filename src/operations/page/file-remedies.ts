// What the page offers to do about a file, going by where its feed stands now.
import { isOnCalendar } from "../../calendar/calendar.js";
import { historyOf, type FileRecord } from "../../control/files.js";
import type { FileFindings } from "../../control/findings.js";
import { stepsFor } from "../../intake/report/next-steps.js";
import { includesDate } from "../../values/date-range.js";
import { choicesFor } from "../repairs/decisions.js";
import { rewoundGroups } from "./rewound.js";
import { standingOf, type Standing } from "./standing.js";
import { knownFeed, type ViewerContext } from "./viewer.js";

export function remediesFor(viewer: ViewerContext, record: FileRecord, findings: FileFindings) {
  const { status, entity, date } = record;
  const feed = knownFeed(viewer.specs, record);
  const standing = feed === null ? undefined : standingOf(viewer).find((each) => each.feed === feed);
  const steps = stepsFor(record, findings);
  const [hold] = status === "held" ? findings.problems : [];
  const isAfterGap = hold?.code === "date-gap" && hold.awaited;
  const missingDate = !isAfterGap
    ? null
    : standing?.next
      ? standing.next < date!
        ? standing.next
        : null
      : hold.awaited;
  return {
    steps,
    choices: choicesOn(viewer, record),
    /** The date that a held file waits for. */
    missingDate,
    /** The feed that a held file waits for. */
    parentFeed: hold?.code === "parent-behind" ? hold.value : null,
    maySkip: status === "quarantined" && !!standing && date !== null && waitsFor(viewer, standing, date),
    needsRebuild: status === "held" && viewer.target.toRebuild.some((each) => each.entity === entity),
    rewound: standing && (status === "held" || status === "rewound") ? rewoundGroups(viewer, [standing]) : [],
    entity,
  };
}

/** A file that never loaded, and that a good one has replaced, is done with. One that did load can be put back. */
function choicesOn({ home }: ViewerContext, { id, status }: FileRecord) {
  const choices = choicesFor(home, id);
  if (status !== "replaced") return choices;
  const hasLoaded = historyOf(home, id).some((event) => event.status === "loaded");
  return choices.filter((choice) => hasLoaded && choice === "replace");
}

function waitsFor({ specs }: ViewerContext, { entity, position }: Standing, date: string): boolean {
  const { calendar, start = date } = specs.entities.get(entity)!;
  return (
    isOnCalendar(calendar, date) && date >= start && date > (position.last ?? "") && !includesDate(position.skips, date)
  );
}
