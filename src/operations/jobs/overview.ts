// What an admin can ask about jobs. Nothing here changes anything.
import { nextDate } from "../../calendar/calendar.js";
import { isAfterEnd } from "../../calendar/position.js";
import { lastDone, openRuns, selectRuns, siteCovered } from "../../control/job-runs.js";
import type { Home } from "../../home/home.js";
import { specFaults, type Fault } from "../../intake/fault.js";
import { clockOf, minuteNow } from "../../jobs/context.js";
import { progressOf, runFor } from "../../jobs/due.js";
import { datesOpened, hoursOf, onOrAfter, windowStart } from "../../jobs/schedule.js";
import { connectionsOf, stepName, type JobSpec } from "../../spec/jobs/job-spec.js";
import type { IsoDate } from "../../values/column-type.js";
import { addDays } from "../../values/dates.js";
import { jobNamed, jobsOf } from "./find.js";
import { runView, type RunView } from "./run-view.js";

export type { RunView };

export interface JobView {
  job: string;
  file: string;
  schedule: { calendar: string; at: string; until: string } | null;
  steps: string[];
  /** The last date that a run has finished. */
  covered: IsoDate | null;
  lastRun: Pick<RunView, "id" | "date" | "status"> | null;
  /** When the next run is planned for, on the home's wall clock. */
  next: string | null;
  sites: SiteView[];
}

export interface SiteView {
  step: number;
  source: string;
  covered: IsoDate | null;
}

export interface PlannedRun {
  job: string;
  date: IsoDate;
  from: IsoDate;
  to: IsoDate;
  /** The first and last minutes in which it is tried, on the home's wall clock. Null where only an admin starts it. */
  planned: string | null;
  until: string | null;
  /** `due` has no run yet, though its time has come. */
  status: RunView["status"] | "due";
}

export function listJobs(home: Home, found = jobsOf(home)): { jobs: JobView[]; faults: Fault[] } {
  const jobs = [...found.jobs.values()].map((spec): JobView => {
    const { job, file, schedule, calendar, steps } = spec;
    const [last] = selectRuns(
      home,
      "WHERE job = ? AND status <> 'superseded' ORDER BY date DESC, id DESC LIMIT 1",
      job,
    );
    return {
      job,
      file,
      schedule: schedule && { calendar: calendar.name, at: schedule.at, until: schedule.until },
      steps: steps.map(stepName),
      covered: lastDone(home, job),
      lastRun: last ? { id: last.id, date: last.date, status: runView(home, last).status } : null,
      next: nextStart(home, spec),
      sites: sitesOf(home, spec),
    };
  });
  return { jobs, faults: specFaults(found) };
}

function nextStart(home: Home, job: JobSpec): string | null {
  if (!job.schedule) return null;
  let date = onOrAfter(job, progressOf(clockOf(home), job, job.schedule).next);
  while (runFor(home, job.job, date)) date = nextDate(job.calendar, date);
  return isAfterEnd(job, date) ? null : hoursOf(job, job.schedule, date).opens;
}

function sitesOf(home: Home, { job, steps }: JobSpec): SiteView[] {
  return steps.flatMap((step, index) =>
    connectionsOf(step).flatMap(({ site }) =>
      site ? [{ step: index + 1, source: site.source, covered: siteCovered(home, job, index + 1, site.source) }] : [],
    ),
  );
}

/** The runs that are unfinished, and those that will start within `days`, each with its window if all goes well. */
export function planJobs(home: Home, { job, days = 7 }: { job?: string; days?: number } = {}, found = jobsOf(home)) {
  const jobs = job === undefined ? [...found.jobs.values()] : [jobNamed(found, job)];
  const runs = jobs.flatMap((each) => planOf(home, each, days));
  const order = ({ planned, date }: PlannedRun) => `${planned ?? ""} ${date}`;
  return {
    runs: runs.sort((a, b) => order(a).localeCompare(order(b))),
    faults: job === undefined ? specFaults(found) : [],
  };
}

function planOf(home: Home, job: JobSpec, days: number): PlannedRun[] {
  const { schedule } = job;
  const minute = minuteNow(clockOf(home));
  const horizon = `${addDays(minute.slice(0, 10), days)} 23:59`;
  const coming = schedule
    ? [...datesOpened(job, schedule, progressOf(clockOf(home), job, schedule).next, horizon)]
    : [];
  const runs = [
    ...openRuns(home, job.job).map((run) => runView(home, run)),
    ...coming
      .filter((date) => !runFor(home, job.job, date))
      .map((date) => ({ date, from: null, to: date, status: null })),
  ];
  let before: IsoDate | null = null;
  return runs.map(({ date, from, to, status }) => {
    const hours = schedule && hoursOf(job, schedule, date);
    const covered = [before, lastDone(home, job.job, date)].filter(Boolean).sort().at(-1) ?? null;
    before = date;
    return {
      job: job.job,
      date,
      from: from ?? windowStart(job.window, covered, date),
      to,
      planned: hours?.opens ?? null,
      until: hours?.closes ?? null,
      status: status ?? (hours!.opens <= minute ? "due" : "planned"),
    };
  });
}

/** The newest runs, oldest first, with every try at each step. A job whose file has gone keeps its log. */
export function jobLog(
  home: Home,
  { job, date, last = 20 }: { job?: string; date?: IsoDate; last?: number } = {},
): RunView[] {
  const clause = "WHERE job = coalesce(?, job) AND date = coalesce(?, date) ORDER BY id DESC LIMIT ?";
  const runs = selectRuns(home, clause, job?.toUpperCase() ?? null, date ?? null, last);
  if (runs.length === 0 && job !== undefined) jobNamed(jobsOf(home), job);
  return runs.reverse().map((run) => runView(home, run, { everyTry: true }));
}
