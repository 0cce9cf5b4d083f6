// The record of every run of a job, and of every try at each of its steps.
import { randomUUID } from "node:crypto";
import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";
import { LAST_DATE } from "../values/dates.js";
import { statement } from "./control.js";
import { tableOf } from "./table.js";

/**
 * `waiting` is for a held file. A `superseded` run was restarted, or its window was covered by a later run's.
 * An admin has given up a `dismissed` one.
 */
type RunStatus =
  "planned" | "not-ready" | "never-ready" | "running" | "waiting" | "failed" | "done" | "superseded" | "dismissed";

/** A test of a row of `job_runs`. Its first half is word for word that of the index of open runs. */
export const IS_UNFINISHED = "status NOT IN ('done', 'superseded') AND status <> 'dismissed'";

export interface Run {
  id: number;
  /** Names the run for good, in every home. */
  key: string;
  job: string;
  date: IsoDate;
  /** A `range` was given by hand, and does not move the window. */
  kind: "regular" | "init" | "range";
  /** Fixed when the first step starts. */
  from: IsoDate | null;
  to: IsoDate;
  status: RunStatus;
  /** `YYYY-MM-DD HH:mm` on the home's wall clock. Null for a run that no schedule asked for. */
  planned: string | null;
  /** Whether its hours passed before it was first tried. */
  missed: boolean;
  /** Whether an admin has asked for a try that has yet to begin. */
  asked: boolean;
  startedAt: string | null;
  finishedAt: string | null;
  triedAt: string | null;
  /** What it waits for. */
  reason: string | null;
  /** One for each time it failed. */
  errors: { at: string; message: string }[];
}

/** One try at a step, or at one site's part in a step. */
export interface StepTry {
  id: number;
  runId: number;
  /** Counted from 1. */
  step: number;
  source: string | null;
  name: string;
  status: "running" | "waiting" | "failed" | "done";
  parameters: Record<string, string>;
  startedAt: string;
  finishedAt: string | null;
  rows: number | null;
  /** The key of the file that it handed in. */
  fileKey: string | null;
  error: string | null;
  /** The credential whose refusal failed it. */
  refused: string | null;
}

const runs = tableOf<Run>("job_runs", ["errors", "missed", "asked"]);
const tries = tableOf<StepTry>("job_steps", ["parameters"]);

export const { select: selectRuns, update: updateRun } = runs;
export const { insert: addTry, update: updateTry } = tries;

export function addRun(home: Home, run: Pick<Run, "job" | "date"> & Partial<Run>): Run {
  const fresh: Partial<Run> = { kind: "regular", status: "planned", missed: false, asked: false, errors: [] };
  return runs.insert(home, { ...fresh, key: randomUUID(), to: run.date, ...run });
}

/** Oldest date first. */
export function openRuns(home: Home, job: string): Run[] {
  return selectRuns(home, `WHERE job = ? AND ${IS_UNFINISHED} ORDER BY date, id`, job);
}

/** The last date before this one, or of all, that a run has finished. */
export function lastDone(home: Home, job: string, before: IsoDate = LAST_DATE): IsoDate | null {
  const clause = "WHERE job = ? AND date < ? AND status = 'done' AND kind <> 'range' ORDER BY date DESC LIMIT 1";
  return selectRuns(home, clause, job, before)[0]?.date ?? null;
}

export function triesOf(home: Home, run: Run): StepTry[] {
  return tries.select(home, "WHERE runId = ? ORDER BY id", run.id);
}

/** Where each step and site stands. */
export function latestTries(home: Home, run: Run): StepTry[] {
  return [...new Map(triesOf(home, run).map((tried) => [`${tried.step} ${tried.source}`, tried])).values()];
}

/** The last date before this one, or of all, that a site's step has delivered. A held file counts: it loads by itself. */
export function siteCovered(
  home: Home,
  job: string,
  step: number,
  source: string,
  before: IsoDate = LAST_DATE,
): IsoDate | null {
  const sql = `SELECT date FROM job_runs r WHERE job = ? AND date < ? AND kind <> 'range' AND EXISTS (
      SELECT 1 FROM job_steps WHERE runId = r.id AND step = ? AND source = ? AND status IN ('done', 'waiting'))
    ORDER BY date DESC LIMIT 1`;
  return statement<{ date: IsoDate }>(home, sql).get(job, before, step, source)?.date ?? null;
}
