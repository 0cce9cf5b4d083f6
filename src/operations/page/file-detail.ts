// All that is known of one file. It comes from the home's records, so the file's size does not matter.
import { posix } from "node:path";
import { selectFiles, type FileRecord } from "../../control/files.js";
import { findingsOf, type FileFindings } from "../../control/findings.js";
import { deliveryById } from "../../control/joined-files.js";
import { correctionsOf } from "../../intake/report/corrections.js";
import { eventsOf, whatHappened } from "../../intake/report/report.js";
import { originName } from "../../spec/inbox-settings.js";
import { groupsOf } from "../../values/problem-groups.js";
import { slotInWords } from "../../values/slot.js";
import { datesInWords } from "../../values/words.js";
import { laterIdsIn, setOf, withItsSet } from "../waiting-sets.js";
import { badLines, columnsAgainstSpec } from "./bad-lines.js";
import { folderPatternOf, membersOf, sharesBeside } from "./delivery-files.js";
import { remediesFor } from "./file-remedies.js";
import { rowOf, shownCause } from "./file-rows.js";
import { cellFields } from "./typed-cells.js";
import { setsOf, valuesOnly, type ViewerContext } from "./viewer.js";

const MOST_GROUPS = 30;
const MOST_NEIGHBOURS = 8;

export function fileDetail(viewer: ViewerContext, asked: number) {
  const { home, specs, seesValues } = viewer;
  const record = deliveryById(home, asked);
  if (!record) return null;
  const { id } = record;
  const findings = findingsOf(home, id);
  const row = rowOf(viewer, record);
  const spec = specs.entities.get(record.entity ?? "");
  const groups = groupsOf(findings);
  const columns = spec && columnsAgainstSpec(spec, record.date, valuesOnly(viewer, findings.columns), groups);
  const neighbours = row.feed === null ? [] : neighboursOf(viewer, withItsSet(setsOf(viewer), record));
  const remedies = seesValues ? remediesFor(viewer, record, findings) : null;
  const fieldFor = remedies?.canMend ? cellFields() : undefined;
  return {
    ...row,
    size: setOf(setsOf(viewer), record)?.first.size ?? row.size,
    headline: whatHappened({ ...record, reason: row.reason }, findings),
    manifest: row.feed !== null || seesValues ? manifestBesideFound(viewer, record, findings) : [],
    groups: groups.slice(0, MOST_GROUPS).map(({ listed, ...group }) => ({
      ...shownCause(viewer, record, { ...group, example: null }),
      lines: listed.slice(0, 12).flatMap(({ line, file }) => (line === null ? [] : file ? `${line} of ${file}` : line)),
      bad: seesValues ? badLines(listed, findings.columns, columns, fieldFor) : null,
    })),
    moreGroups: Math.max(0, groups.length - MOST_GROUPS),
    columns,
    members: membersOf(viewer, record, findings.problems),
    shares: sharesBeside(viewer, record),
    isFolder: record.contents !== null,
    /** Where its sender puts it, below the inbox. */
    folder: record.name.includes("/") ? posix.dirname(record.name) : null,
    folders: spec && folderPatternOf(spec),
    specFile: spec?.file ?? null,
    remedies,
    corrections: correctionsOf(home, record).map(({ at, who, ...what }) => ({
      at,
      who,
      what: valuesOnly(viewer, what),
    })),
    neighbours: neighbours.slice(0, MOST_NEIGHBOURS).map((other) => rowOf(viewer, other)),
    hasMoreNeighbours: neighbours.length > MOST_NEIGHBOURS,
    events: eventsOf(home, id).map((event) => ({ ...event, reason: valuesOnly(viewer, event.reason) })),
    origin: valuesOnly(viewer, originName(viewer.home.settings.inboxes, record)),
    path: valuesOnly(viewer, record.status === "arriving" ? null : record.path),
    waived: record.waived,
  };
}

/** `agrees` is null where the gateway did not get as far as comparing. */
function manifestBesideFound(viewer: ViewerContext, record: FileRecord, { problems, records }: FileFindings) {
  const { manifest, date, sequence, counts, sound } = record;
  if (manifest === null) return [];
  const { feed, claims } = rowOf(viewer, record);
  const has = (code: string) => problems.some((problem) => problem.code === code);
  const dateProblem = problems.find(({ code }) => code.startsWith("date-"))?.code;
  const found = records ?? counts?.received ?? null;
  const isIntact = has("hash-mismatch") ? false : sound && manifest.hash ? true : null;
  return [
    { label: "Feed", stated: feed ?? claims, found: feed ? "has a spec" : "no such feed", agrees: feed !== null },
    {
      label: "Date",
      stated: date && slotInWords({ date: datesInWords(manifest.from, date), sequence }),
      found: dateProblem ?? (record.status === "loaded" ? "in order" : null),
      agrees: dateProblem ? false : record.status === "loaded" || null,
    },
    {
      label: "Records",
      stated: manifest.count,
      found,
      agrees: manifest.count === null || found === null ? null : manifest.count === found,
    },
    {
      label: "Hash",
      // A control total is a sum of values, and in a short file one of them.
      stated: manifest.hash && (valuesOnly(viewer, manifest.hash) ?? "given"),
      found: isIntact === null ? null : isIntact ? "matches" : "does not match",
      agrees: isIntact,
    },
  ];
}

/** The feed's other files that wait, and those for the same date and number. */
function neighboursOf(viewer: ViewerContext, record: FileRecord): FileRecord[] {
  const { id, entity, source, date, sequence } = record;
  const sets = setsOf(viewer);
  const leftOut = JSON.stringify([id, setOf(sets, record)?.first.id ?? id, ...laterIdsIn(sets)]);
  const others = (test: string) => `SELECT id FROM files WHERE entity = :entity AND source IS :source AND ${test}`;
  const wanted = `${others("status IN ('quarantined', 'held')")} UNION ${others("date = :date AND coalesce(sequence = :sequence, true)")}`;
  const clause = `WHERE id IN (${wanted}) AND id NOT IN (SELECT value FROM json_each(:leftOut))
    ORDER BY date, sequence, id LIMIT ${MOST_NEIGHBOURS + 1}`;
  return selectFiles(viewer.home, clause, { leftOut, entity, source, date, sequence });
}
