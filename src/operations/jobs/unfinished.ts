// What `status` says of jobs. It reads no job file, so that it stays quick.
import { IS_UNFINISHED, latestTries, selectRuns, siteCovered } from "../../control/job-runs.js";
import type { Home } from "../../home/home.js";
import type { IsoDate } from "../../values/column-type.js";
import { runView, type RunView } from "./run-view.js";

export interface UnfinishedRun extends Pick<RunView, "job" | "date" | "status"> {
  /** The sites that it still lacks, each with the last date that it has delivered. */
  sites: { source: string; covered: IsoDate | null }[];
}

/** Oldest first. */
export function unfinishedRuns(home: Home): UnfinishedRun[] {
  return selectRuns(home, `WHERE ${IS_UNFINISHED} ORDER BY +id`).map((run) => ({
    job: run.job,
    date: run.date,
    status: runView(home, run).status,
    sites: latestTries(home, run).flatMap(({ step, source, status }) =>
      source !== null && status === "failed" ? [{ source, covered: siteCovered(home, run.job, step, source) }] : [],
    ),
  }));
}
