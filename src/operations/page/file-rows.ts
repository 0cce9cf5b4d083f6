// Lists of files. They read a file's causes and never its findings, which can be long.
import { isPending, selectFiles, type FileRecord, type FileStatus } from "../../control/files.js";
import { causesOf, type Cause } from "../../control/findings.js";
import { deliveryById } from "../../control/joined-files.js";
import { sentNames } from "../../format/mend/log.js";
import { BECAUSE } from "../../intake/report/problems.js";
import { feedName, parseFeed } from "../../values/feed.js";
import { feedsOf } from "../standing.js";
import { byDelivery, idsIn, laterIdsIn, setOf } from "../waiting-sets.js";
import { PAGE } from "./paging.js";
import { knownFeed, setsOf, valuesOnly, type ViewerContext } from "./viewer.js";

export const WAITING: FileStatus[] = ["quarantined", "held", "arriving"];
export const DECIDED: FileStatus[] = ["loaded", "duplicate", "replaced", "rewound", "discarded"];

export function rowOf(viewer: ViewerContext, record: FileRecord) {
  const set = isPending(record.status) ? setOf(setsOf(viewer), record) : undefined;
  const { id, name, status, counts, size, changedAt, contents } = record;
  const { entity, source, date, sequence } = set?.first ?? record;
  const feed = knownFeed(viewer.specs, { entity, source });
  const reason = set?.lack ? set.first.reason : valuesOnly(viewer, record.reason);
  return {
    id,
    name,
    status,
    /** How many its delivery has. */
    files: set?.files.length ?? sentNames(contents)?.length ?? 1,
    counts,
    size,
    changedAt,
    feed,
    /** What a file of no known feed calls itself. */
    claims: feed === null && entity !== null ? valuesOnly(viewer, feedName({ entity, source })) : null,
    date: feed === null ? valuesOnly(viewer, date) : date,
    sequence: feed === null ? valuesOnly(viewer, sequence) : sequence,
    causes: causesOf(viewer.home, id).map((cause) => shownCause(viewer, record, cause)),
    reason,
  };
}

export function shownCause(viewer: ViewerContext, { entity }: FileRecord, group: Cause) {
  const { code, column, cause, level, count, hint = null, example } = group;
  const isOwn = viewer.specs.entities.get(entity ?? "")?.columns.some(({ name }) => name === column);
  return {
    code,
    level,
    count,
    because: BECAUSE[code],
    column: isOwn ? column : valuesOnly(viewer, column),
    // These list the values that the spec allows, and so the ones that records hold.
    cause: cause?.startsWith("not one of ") && !viewer.seesValues ? "not an allowed value" : cause,
    hint: valuesOnly(viewer, hint),
    example: valuesOnly(viewer, example),
  };
}

export interface FileSearch {
  statuses: FileStatus[];
  /** An entity alone stands for all of its sources. */
  feed?: string;
  text?: string;
  /** Only the files that come after this one. */
  before?: number;
  count?: number;
}

/** Newest first, and quarantined files before held ones. `older` is the `before` of the next page. */
export function searchFiles(viewer: ViewerContext, { statuses, feed, text, before, count = PAGE }: FileSearch) {
  const { entity, source } = parseFeed(feed ?? "");
  const isDecided = statuses.some((status) => DECIDED.includes(status));
  const [order, after] = isDecided
    ? ["id DESC", "id < :before"]
    : ["status DESC, id DESC", "(status, id) < ((SELECT status FROM files WHERE id = :before), :before)"];
  // Decided files are many, so the plus keeps SQLite walking by id, unless a feed narrows them down.
  const tests = [`${isDecided && !entity ? "+" : ""}status IN (SELECT value FROM json_each(:statuses))`];
  if (before) tests.push(after);
  const sets = isDecided ? [] : setsOf(viewer);
  // A file that was handed in has no feed on record until its delivery is whole.
  const ofFeed = sets.filter(({ first }) => first.entity === entity && (source === null || first.source === source));
  const isOfFeed = source ? "entity = :entity AND source = :source" : "entity = :entity";
  if (entity)
    tests.push(ofFeed.length > 0 ? `(${isOfFeed} OR id IN (SELECT value FROM json_each(:ofFeed)))` : isOfFeed);
  // A search finds a part by its own name.
  if (!text && sets.length > 0) tests.push("id NOT IN (SELECT value FROM json_each(:later))");
  if (entity && !viewer.seesValues && !isSpecified(viewer, entity, source)) return { files: [], older: null };
  if (text) tests.push(textTest(viewer));

  const ids = `SELECT id FROM files WHERE ${tests.join(" AND ")} ORDER BY ${order} LIMIT :count`;
  const records = selectFiles(viewer.home, `WHERE id IN (${ids}) ORDER BY ${order}`, {
    entity,
    source,
    count: count + 1,
    statuses: JSON.stringify(statuses),
    before,
    ofFeed: JSON.stringify(idsIn(ofFeed)),
    later: JSON.stringify(laterIdsIn(sets)),
    like: `%${text?.replace(/[\\%_]/g, "\\$&")}%`,
    number: numberIn(text),
    feeds: JSON.stringify(text && !viewer.seesValues ? feedsOf(viewer.specs).map(feedName) : []),
  });
  const files = byDelivery(sets, records.slice(0, count)).map((record) => rowOf(viewer, record));
  return { files, older: records.length > count ? records[count - 1]!.id : null };
}

function isSpecified({ specs }: ViewerContext, entity: string, source: string | null): boolean {
  return source === null ? specs.entities.has(entity) : knownFeed(specs, { entity, source }) !== null;
}

/** Whether a search finds a file tells as much as showing it, so a viewer's looks at nothing that is withheld. */
function textTest({ seesValues }: ViewerContext): string {
  const like = "LIKE :like ESCAPE '\\'";
  const fields = seesValues ? ["code", "column", "cause", "example"] : ["code"];
  const causes = `SELECT fileId FROM file_causes, json_each(causes)
    WHERE ${fields.map((field) => `value ->> '${field}' ${like}`).join(" OR ")}`;
  const feed = "entity || coalesce('@' || source, '')";
  const place = seesValues
    ? `${feed} ${like} OR date || coalesce('#' || sequence, '') ${like}`
    : `${feed} IN (SELECT value FROM json_each(:feeds) WHERE value ${like})`;
  return `(id = :number OR name ${like} OR contents ${like} OR ${place} OR id IN (${causes}))`;
}

/** Of a search for `7`, `#7` or `file 7`. */
export function numberIn(text = ""): number | null {
  const [, digits] = /^(?:file\s*|#)?(\d{1,15})$/i.exec(text) ?? [];
  return digits ? Number(digits) : null;
}

/** In the order given, and each delivery once. */
export function rowsOf(viewer: ViewerContext, ids: number[]) {
  const records = new Map(ids.flatMap((id) => deliveryById(viewer.home, id) ?? []).map((each) => [each.id, each]));
  return byDelivery(setsOf(viewer), [...records.values()]).map((record) => rowOf(viewer, record));
}

/** A row stands for every file of its delivery that has been taken, so what is decided about it is for all of them. */
export function withOtherParts(viewer: ViewerContext, ids: number[]): number[] {
  const taken = (id: number) => setOf(setsOf(viewer), { id })?.files.filter(({ status }) => status === "held") ?? [];
  return [...new Set([...ids, ...ids.flatMap(taken).map(({ id }) => id)])];
}
