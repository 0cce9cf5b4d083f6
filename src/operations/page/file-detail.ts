// All that is known of one file. It comes from the home's records, so the file's size does not matter.
import { fileById, selectFiles, type FileRecord } from "../../control/files.js";
import { findingsOf, type FileFindings } from "../../control/findings.js";
import type { Home } from "../../home/home.js";
import { pathOf } from "../../intake/places.js";
import { eventsOf, whatHappened } from "../../intake/report/report.js";
import { groupsOf } from "../../values/problem-groups.js";
import { datesInWords } from "../../values/words.js";
import { badLines, columnsAgainstSpec } from "./bad-lines.js";
import { remediesFor } from "./file-remedies.js";
import { rowOf, shownCause } from "./file-rows.js";
import { valuesOnly, type ViewerContext } from "./viewer.js";

const MOST_GROUPS = 30;
const MOST_NEIGHBOURS = 8;

export function fileDetail(viewer: ViewerContext, id: number) {
  const { home, specs, seesValues } = viewer;
  const record = fileById(home, id);
  if (!record) return null;
  const findings = findingsOf(home, id);
  const row = rowOf(viewer, record);
  const spec = specs.entities.get(record.entity ?? "");
  const groups = groupsOf(findings);
  const columns = spec && columnsAgainstSpec(spec, record.date, valuesOnly(viewer, findings.columns), groups);
  const neighbours = row.feed === null ? [] : neighboursOf(home, record);
  return {
    ...row,
    headline: whatHappened({ ...record, reason: row.reason }, findings),
    manifest: row.feed !== null || seesValues ? manifestBesideFound(viewer, record, findings) : [],
    groups: groups.slice(0, MOST_GROUPS).map(({ listed, ...group }) => ({
      ...shownCause(viewer, record, { ...group, example: null }),
      lines: listed.slice(0, 12).flatMap(({ line }) => line ?? []),
      bad: seesValues ? badLines(listed, findings.columns, columns) : null,
    })),
    moreGroups: Math.max(0, groups.length - MOST_GROUPS),
    columns,
    specFile: spec?.file ?? null,
    remedies: seesValues ? remediesFor(viewer, record, findings) : null,
    neighbours: neighbours.slice(0, MOST_NEIGHBOURS).map((other) => rowOf(viewer, other)),
    hasMoreNeighbours: neighbours.length > MOST_NEIGHBOURS,
    events: eventsOf(home, id).map((event) => ({ ...event, reason: valuesOnly(viewer, event.reason) })),
    origin: valuesOnly(viewer, record.origin),
    path: valuesOnly(viewer, record.status === "arriving" ? null : record.path),
    waived: record.waived,
  };
}

/** `agrees` is null where the gateway did not get as far as comparing. */
function manifestBesideFound(viewer: ViewerContext, record: FileRecord, { problems, records }: FileFindings) {
  const { manifest, date, counts, sound } = record;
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
      stated: date && datesInWords(manifest.from, date),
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

/** The feed's other files that wait, and those for the same date. */
function neighboursOf(home: Home, { id, entity, source, date }: FileRecord): FileRecord[] {
  const others = (test: string) => `SELECT id FROM files WHERE entity = :entity AND source IS :source AND ${test}`;
  const wanted = `${others("status IN ('quarantined', 'held')")} UNION ${others("date = :date")}`;
  const clause = `WHERE id IN (${wanted}) AND id <> :id ORDER BY date, id LIMIT ${MOST_NEIGHBOURS + 1}`;
  return selectFiles(home, clause, { id, entity, source, date });
}

/** Where a file that has been taken lies now. Null while it is arriving, and once it has been pruned. */
export function storedFile(home: Home, id: number): { name: string; path: string | null } | null {
  const record = fileById(home, id);
  return record ? { name: record.name, path: record.status === "arriving" ? null : pathOf(home, record) } : null;
}
