// Jobs and decisions, as the page lists them.
import { decisionsBefore } from "../../control/decisions.js";
import { IS_UNFINISHED, selectRuns } from "../../control/job-runs.js";
import type { Home } from "../../home/home.js";
import { runFor } from "../../jobs/due.js";
import { isRunning } from "../../jobs/job-lock.js";
import { jobsOf } from "../jobs/find.js";
import { listJobs, planJobs } from "../jobs/overview.js";
import { runView, type RunView } from "../jobs/run-view.js";
import { NEWEST, PAGE, pageOf } from "./paging.js";
import { valuesOnly, type ViewerContext } from "./viewer.js";

const RUNS_A_PAGE = 20;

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
    plan: planJobs(home, { days: 3 }, found).runs,
    runs: pageOf(runs, RUNS_A_PAGE),
  };
}

export function runDetail(viewer: ViewerContext, id: number) {
  const { home } = viewer;
  const [run] = selectRuns(home, "WHERE id = ?", id);
  if (!run) return null;
  const latest = run.kind === "range" ? run : runFor(home, run.job, run.date)!;
  return {
    ...shownRun(viewer, runView(home, run, { everyTry: true })),
    asked: run.asked,
    /** The run that has since been started for the same date. */
    successorId: latest.id === id ? null : latest.id,
  };
}

/** The job's newest run, of a date or of all. An unfinished one comes first. */
export function newestRunId(home: Home, job: string, date: string | undefined): number | undefined {
  const clause = `WHERE job = ? AND date = coalesce(?, date) ORDER BY (${IS_UNFINISHED}) DESC, id DESC LIMIT 1`;
  return selectRuns(home, clause, job, date ?? null)[0]?.id;
}

/** Every run that stands failed or never ready, oldest date first. */
export function troubledRuns(home: Home) {
  return selectRuns(home, `WHERE ${IS_UNFINISHED} ORDER BY job, date, id`).filter(
    ({ job, status }) =>
      status === "failed" || status === "never-ready" || (status === "running" && !isRunning(home, job)),
  );
}

function shownRun(viewer: ViewerContext, run: RunView) {
  const { reason, error, errors, steps, ...facts } = run;
  return {
    ...facts,
    ...valuesOnly(viewer, { reason, error, errors }),
    steps: steps.map(({ error, parameters, ...step }) => ({ ...step, ...valuesOnly(viewer, { error, parameters }) })),
  };
}

export function decisionsPage(viewer: ViewerContext, before = NEWEST) {
  const decisions = decisionsBefore(viewer.home, before, PAGE + 1);
  return pageOf(decisions.map((each) => ({ ...each, reason: valuesOnly(viewer, each.reason) })));
}
