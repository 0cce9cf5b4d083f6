// Jobs, alerts and decisions, as the page lists them.
import { IS_OPEN, selectAlerts, type Alert } from "../../control/alerts.js";
import { statement } from "../../control/control.js";
import { decisionsBefore } from "../../control/decisions.js";
import { selectRuns } from "../../control/job-runs.js";
import type { Home } from "../../home/home.js";
import { parseFeed } from "../../values/feed.js";
import { jobsOf } from "../jobs/find.js";
import { listJobs, planJobs, runById } from "../jobs/overview.js";
import { runView, type RunView } from "../jobs/run-view.js";
import { knownFeed, valuesOnly, type ViewerContext } from "./viewer.js";

const PAGE = 50;
const RUNS_A_PAGE = 20;
const NEWEST = Number.MAX_SAFE_INTEGER;

/** `rows` has one more than a page, if there are more. */
function pageOf<Row extends { id: number }>(rows: Row[], size: number) {
  return { rows: rows.slice(0, size), older: rows.length > size ? rows[size - 1]!.id : null };
}

export function jobsOverview(viewer: ViewerContext, before = NEWEST) {
  const { home, specs } = viewer;
  const found = jobsOf(home, specs);
  const { jobs, faults } = listJobs(home, found);
  const runs = selectRuns(home, "WHERE id < ? ORDER BY id DESC LIMIT ?", before, RUNS_A_PAGE + 1).map((run) =>
    shownRun(viewer, runView(home, run)),
  );
  return {
    jobs,
    faults: faults.map(({ message }) => ({ message: valuesOnly(viewer, message) })),
    plan: planJobs(home, { days: 3 }, found).runs.slice(0, RUNS_A_PAGE),
    runs: pageOf(runs, RUNS_A_PAGE),
  };
}

export function runDetail(viewer: ViewerContext, id: number) {
  const run = runById(viewer.home, id);
  return run && shownRun(viewer, run);
}

function shownRun(viewer: ViewerContext, run: RunView) {
  const { reason, error, errors, steps, ...facts } = run;
  return {
    ...facts,
    ...valuesOnly(viewer, { reason, error, errors }),
    steps: steps.map(({ error, parameters, ...step }) => ({ ...step, ...valuesOnly(viewer, { error, parameters }) })),
  };
}

export function openAlertCount(home: Home): number {
  return statement<{ count: number }>(home, `SELECT count(*) AS count FROM alerts WHERE ${IS_OPEN}`).get()!.count;
}

export function alertsPage(viewer: ViewerContext, { all, before = NEWEST }: { all: boolean; before?: number }) {
  const clause = `WHERE id < ? ${all ? "" : `AND ${IS_OPEN}`} ORDER BY id DESC LIMIT ?`;
  const alerts = selectAlerts(viewer.home, clause, before, PAGE + 1);
  return pageOf(viewer.seesValues ? alerts : alerts.map((alert) => forViewer(viewer, alert)), PAGE);
}

/** Alerts are written free of values. These two kinds repeat words from outside, so that rests on a guess. */
function forViewer({ specs }: ViewerContext, alert: Alert): Alert {
  if (alert.kind === "fault") return { ...alert, text: "A fault held the gateway up." };
  if (!alert.fileId || knownFeed(specs, parseFeed(alert.subject))) return alert;
  return { ...alert, subject: "no known feed", text: `File ${alert.fileId} belongs to no known feed.` };
}

export function decisionsPage(viewer: ViewerContext, before = NEWEST) {
  const decisions = decisionsBefore(viewer.home, before, PAGE + 1);
  return pageOf(
    decisions.map((each) => ({ ...each, reason: valuesOnly(viewer, each.reason) })),
    PAGE,
  );
}
