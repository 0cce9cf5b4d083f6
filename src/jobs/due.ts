// Which of a job's runs the clock asks for.
import { nextDate } from "../calendar/calendar.js";
import { raiseAlerts } from "../control/alerts.js";
import { transaction } from "../control/control.js";
import { storedCredential } from "../control/credentials.js";
import { readFact, writeFact } from "../control/facts.js";
import { addRun, lastDone, latestTries, openRuns, selectRuns, updateRun, type Run } from "../control/job-runs.js";
import type { Home } from "../home/home.js";
import { hasSites, type JobSpec, type Schedule } from "../spec/jobs/job-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import { minuteNow, type Clock } from "./context.js";
import { datesOpened, firstDateFrom, hoursOf, nextTryAt } from "./schedule.js";
import { fileOf, statusFrom } from "./step-files.js";

interface Progress {
  /** The first business date that has no run yet. */
  next: IsoDate;
  /** The day on which the schedule was first seen. That day's run may be late, but was not missed. */
  seen: IsoDate;
}

/** A run by hand this recent is where a new schedule carries on from. An older one was a backfill. */
const CARRY_ON_DAYS = 31;

const factOf = (job: JobSpec) => `schedule ${job.job}`;

export function progressOf(clock: Clock, job: JobSpec, { start }: Schedule): Progress {
  const known = readFact<Progress>(clock.home, factOf(job));
  const today = minuteNow(clock).slice(0, 10);
  const { next, seen } = known ?? { next: start ?? firstDate(clock.home, job, today), seen: today };
  return { next: [next, start ?? "", job.window?.start ?? ""].sort().at(-1)!, seen };
}

function firstDate(home: Home, job: JobSpec, today: IsoDate): IsoDate {
  const first = firstDateFrom(job, today);
  const clause = "WHERE job = ? AND kind <> 'range' AND date >= ? AND date < ? ORDER BY date DESC LIMIT 1";
  // On a monthly or quarterly calendar, the first date may be far ahead.
  const since = addDays(first < today ? first : today, -CARRY_ON_DAYS);
  const [byHand] = selectRuns(home, clause, job.job, since, first);
  return byHand ? nextDate(job.calendar, byHand.date) : first;
}

export function runFor(home: Home, job: string, date: IsoDate): Run | undefined {
  return selectRuns(home, "WHERE job = ? AND date = ? AND kind <> 'range' ORDER BY id DESC LIMIT 1", job, date)[0];
}

/** Makes a run for each date whose hours have opened, and raises an alert for those whose hours have passed untried. */
export function planRuns(clock: Clock, job: JobSpec): void {
  const { home } = clock;
  const { schedule } = job;
  const isKnown = readFact(home, factOf(job)) !== null;
  // Taking a schedule out pauses the job: the dates in between are not caught up.
  if (!schedule) return isKnown ? writeFact(home, factOf(job), null) : undefined;

  const minute = minuteNow(clock);
  const { next, seen } = progressOf(clock, job, schedule);
  const opened = [...datesOpened(job, schedule, next, minute)];
  const isMissed = ({ status, missed, date, planned }: Run) =>
    status === "planned" &&
    !missed &&
    planned?.startsWith(seen) === false &&
    hoursOf(job, schedule, date).closes < minute;
  if (isKnown && opened.length === 0 && !openRuns(home, job.job).some(isMissed)) return;

  transaction(home, () => {
    for (const date of opened.filter((each) => !runFor(home, job.job, each))) {
      addRun(home, { job: job.job, date, planned: hoursOf(job, schedule, date).opens });
    }
    writeFact(home, factOf(job), { next: opened.length > 0 ? addDays(opened.at(-1)!, 1) : next, seen });
    for (const run of openRuns(home, job.job).filter(isMissed)) {
      updateRun(home, run, { missed: true });
      const text = `Job ${job.job} missed its run for ${run.date}, planned for ${run.planned}. It is being caught up.`;
      raiseAlerts(home, [{ kind: "job-missed", subject: job.job, cause: run.key, text }]);
    }
  });
}

/** The oldest run that is due, leaving out those just tried. None overtakes a run that may yet finish by itself. */
export function nextDue(clock: Clock, job: JobSpec, justTried: Set<number> = new Set()): Run | undefined {
  const runs = openRuns(clock.home, job.job);
  const asked = runs.find((run) => run.asked);
  if (asked) return asked;
  for (const [index, run] of runs.entries()) {
    if (!justTried.has(run.id) && isDue(clock, job, run, runs.slice(index + 1))) return run;
    if (holdsBackLater(job, run)) return undefined;
  }
}

function isDue(clock: Clock, job: JobSpec, run: Run, later: Run[]): boolean {
  const { home } = clock;
  const isTime = run.triedAt === null || clock.now().getTime() >= nextTryAt(run.triedAt, job.retryEvery);
  switch (run.status) {
    case "planned":
      return isTime;
    case "not-ready":
      return job.schedule !== null && (isTime || minuteNow(clock) > hoursOf(job, job.schedule, run.date).closes);
    case "never-ready":
      // It gets another chance ahead of each try at a later date, until one of those has finished.
      return (
        (lastDone(home, job.job) ?? "") < run.date &&
        later.some((next) => next.startedAt === null && next.status !== "never-ready" && isDue(clock, job, next, []))
      );
    case "waiting":
      return (
        isTime ||
        latestTries(home, run).some((each) => each.status === "waiting" && fileOf(home, each)?.status !== "held")
      );
    case "failed":
      return (isTime && hasRetries(job, run)) || isMended(home, run);
    default:
      return true;
  }
}

function hasRetries(job: JobSpec, run: Run): boolean {
  return run.errors.length <= job.retries;
}

/** A password has been set, or a quarantined file has loaded after all, since the run failed on it. */
function isMended(home: Home, run: Run): boolean {
  return latestTries(home, run).some(
    (tried) =>
      tried.status === "failed" &&
      (tried.refused === null
        ? statusFrom(fileOf(home, tried)) === "done"
        : storedCredential(home, tried.refused)?.refusal === null),
  );
}

/** A run that has been given up holds nothing back: a source may not keep tomorrow's data for long. */
function holdsBackLater(job: JobSpec, run: Run): boolean {
  if (run.kind === "range") return false;
  if (run.status === "failed") return hasRetries(job, run);
  // Until a held file loads, the next window would start at the same date. Sites have windows of their own.
  return run.status === "waiting" && job.window !== null && !job.steps.some(hasSites);
}
