// What every kind of step is given, and gives back.
import type { Run } from "../../control/job-runs.js";
import type { ManifestHeading } from "../../format/manifest.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { Dates } from "../../spec/jobs/job-spec.js";
import type { IsoDate } from "../../values/column-type.js";
import type { Feed } from "../../values/feed.js";

/** One step of one run, for one site if it has sites. */
export interface Task {
  home: Home;
  specs: Specs;
  run: Run;
  /** Counted from 1. */
  step: number;
  dates: Dates;
  /** The first date in the manifest of a file that it makes. */
  fileFrom: IsoDate;
  /** A path that is free for it to write to, as is any that starts with it. */
  scratch: string;
  /** Gives a finished file to the same checks as a dropped one. The step then ends as the file does. */
  handIn(path: string, name: string): Promise<void>;
}

export function headingOf(task: Task, feed: Feed): ManifestHeading {
  return { ...feed, from: task.fileFrom, date: task.dates.date };
}
