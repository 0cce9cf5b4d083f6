// What needs an admin now.
import { outboxOf } from "../../control/alerts.js";
import { selectFiles } from "../../control/files.js";
import { distinct } from "../../intake/fault.js";
import { listCredentials } from "../credentials.js";
import { unfinishedRuns } from "../jobs/unfinished.js";
import type { Serving } from "../serve/service.js";
import { rowOf, WAITING } from "./file-rows.js";
import { valuesOnly, type ViewerContext } from "./viewer.js";
import { fileCounts, type FromTarget, type Standing } from "./standing.js";

const MOST_LISTED = 6;

export function faultsOf(serving: Serving, target: FromTarget) {
  return distinct([...[...serving.faults.values()].flat(), ...target.faults]);
}

export function troubledRuns(home: ViewerContext["home"]) {
  return unfinishedRuns(home).filter(({ status }) => status === "failed" || status === "never-ready");
}

export function attentionOf(viewer: ViewerContext, serving: Serving, target: FromTarget, feeds: Standing[]) {
  const { home } = viewer;
  const byName = new Map(feeds.map((feed) => [feed.feed, feed]));
  const rows = (clause: string) =>
    selectFiles(home, `${clause} LIMIT ${MOST_LISTED}`).map((each) => rowOf(viewer, each));
  // A feed that is late for want of a quarantined or held file is told of once, by that file.
  const hasFile = ({ entity, source, next }: Standing) => {
    const clause = "WHERE status IN ('quarantined', 'held') AND entity = ? AND source IS ? AND date = ? LIMIT 1";
    return selectFiles(home, clause, entity, source, next).length > 0;
  };
  const late = feeds.filter((feed) => feed.late && !hasFile(feed));

  return {
    counts: fileCounts(viewer, WAITING),
    faults: faultsOf(serving, target).map(({ message }) => ({ message: valuesOnly(viewer, message) })),
    quarantined: rows("WHERE status = 'quarantined' ORDER BY id DESC").map((file) => ({
      ...file,
      heldBehind: byName.get(file.feed ?? "")?.held ?? 0,
    })),
    late: [...new Set(late.map(({ entity }) => entity))].map((entity) => ({
      entity,
      feeds: late.filter((feed) => feed.entity === entity),
    })),
    // Only the first of each feed, since the rest wait for it.
    held: rows(`WHERE id IN (SELECT id FROM (SELECT id, min(date) FROM files WHERE status = 'held'
      GROUP BY entity, source)) AND (sound IS NOT NULL OR reason IS NOT NULL) ORDER BY id`).filter((file) => {
      const feed = byName.get(file.feed ?? "");
      return !serving.progress.has(file.id) && !(feed && (feed.quarantined > 0 || late.includes(feed)));
    }),
    runs: troubledRuns(home).slice(-MOST_LISTED),
    credentials: listCredentials(home).filter(({ status }) => status !== "ok"),
    unsent: outboxOf(home).flatMap(({ channel, unsent, error }) => (error === null ? [] : { channel, unsent })),
  };
}
