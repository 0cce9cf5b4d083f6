// Alerts, as the page lists them.
import { IS_OPEN, IS_PRESSING, selectAlerts, type Alert } from "../../control/alerts.js";
import { statement } from "../../control/control.js";
import type { Home } from "../../home/home.js";
import { parseFeed } from "../../values/feed.js";
import { NEWEST, PAGE, pageOf } from "./paging.js";
import { knownFeed, type ViewerContext } from "./viewer.js";

export { markAcknowledgedUpTo as acknowledgeUpTo } from "../../control/alerts.js";

function tally(home: Home, test: string) {
  const sql = `SELECT count(*) AS count, max(id) AS newestId FROM alerts WHERE ${test}`;
  return statement<{ count: number; newestId: number | null }>(home, sql).get()!;
}

export const openAlertCount = (home: Home): number => tally(home, IS_PRESSING).count;

export function alertsPage(viewer: ViewerContext, { all, before = NEWEST }: { all: boolean; before?: number }) {
  const { home } = viewer;
  const open = tally(home, IS_PRESSING);
  const clause = `WHERE id < ? ${all ? "" : `AND ${IS_PRESSING}`} ORDER BY id DESC LIMIT ?`;
  const alerts = selectAlerts(home, clause, before, PAGE + 1);
  return {
    open,
    overCount: tally(home, IS_OPEN).count - open.count,
    ...pageOf(viewer.seesValues ? alerts : alerts.map((alert) => forViewer(viewer, alert))),
  };
}

/** Alerts are written free of values. These kinds repeat words from outside, so that rests on a guess. */
function forViewer({ specs }: ViewerContext, alert: Alert): Alert {
  if (alert.kind === "fault") return { ...alert, text: "A fault held the gateway up." };
  if (alert.kind.startsWith("job-")) return { ...alert, text: alert.text.replace(/(?<=\.)\s.*/s, "") };
  if (!alert.fileId || knownFeed(specs, parseFeed(alert.subject))) return alert;
  return { ...alert, subject: "no known feed", text: `File ${alert.fileId} belongs to no known feed.` };
}
