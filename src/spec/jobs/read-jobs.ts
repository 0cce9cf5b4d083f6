import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseDeadline } from "../../calendar/deadline.js";
import { DAY_MS } from "../../values/dates.js";
import { UsageError } from "../../values/errors.js";
import type { Feed } from "../../values/feed.js";
import type { Specs } from "../entity-spec.js";
import { calendarAdvice, findCalendar } from "../read-calendar.js";
import { isSpecName } from "../read-specs.js";
import type { Settings } from "../settings.js";
import { nameIn, readYamlFile } from "../yaml/file.js";
import { endOf, type Jobs, type JobSpec, type Step } from "./job-spec.js";
import { checkParameters, connectionNamed, feedNamed, readStep, type JobReading } from "./read-steps.js";
import { jobSchema } from "./schema.js";

const DEFAULT_RETRIES = 3;
const DEFAULT_RETRY_EVERY_MS = 300_000;

/** Every job of a home. A broken one stops only itself. */
export function readJobs(homeDir: string, settings: Settings, specs: Specs): Jobs {
  const folder = join(homeDir, "spec", "jobs");
  const sound: JobSpec[] = [];
  const broken: Jobs["broken"] = [];
  for (const name of existsSync(folder) ? readdirSync(folder).filter(isSpecName).sort() : []) {
    const [path, file] = [join(folder, name), `spec/jobs/${name}`];
    try {
      sound.push(readJob({ ...readYamlFile(path, file, jobSchema), folder: dirname(path), settings, specs }, file));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      broken.push({ file, job: nameIn(path, "job"), message: error.message });
    }
  }
  // Of two files for one job, neither is used: nothing says which is meant.
  const all = [...sound, ...broken];
  const jobs = new Map<string, JobSpec>();
  for (const spec of sound) {
    const { job, file } = spec;
    const rival = all.find((other) => other !== spec && other.job === job);
    if (rival) broken.push({ file, job, message: `${file}: ${job} is also in ${rival.file}. Rename one.` });
    else jobs.set(job, spec);
  }
  return { jobs, broken };
}

function readJob(reading: JobReading, file: string): JobSpec {
  const { value, errorAt, settings } = reading;
  const { schedule, window } = value;
  const written = schedule?.calendar ?? "daily";
  const calendar = findCalendar(reading, ["schedule", "calendar"], written, settings.calendars);
  if (!calendar) {
    const name = String(written);
    const advice = calendarAdvice(name, settings.calendars);
    throw errorAt(["schedule", "calendar"], `gateway.yaml has no calendar named ${name}.${advice}`);
  }
  const until = parseDeadline(schedule?.until ?? "");
  if (schedule?.at && until?.after?.count === 0 && until.time < schedule.at) {
    throw errorAt(
      ["schedule", "until"],
      `until is before at. For the next day, write "+1${until.after.unit} ${until.time}".`,
    );
  }
  if (schedule && !schedule.at && (schedule.until || schedule.start)) {
    throw errorAt(["schedule"], 'the schedule does not say when to start. Add at: "06:00".');
  }
  const { query, loaded } = readReady(reading);
  const steps = value.steps.map((step, index) => readStep(reading, step, ["steps", index]));
  const ends = steps.map((step) => endOf(reading.specs, step));
  return {
    job: value.job.toUpperCase(),
    file,
    calendar,
    date: value.date ?? schedule?.date ?? "previous",
    schedule: schedule?.at ? { at: schedule.at, until: schedule.until ?? "23:59", start: schedule.start } : null,
    end: ends.includes(undefined) ? undefined : ends.sort().at(-1),
    retryEvery: schedule?.retryEvery ?? DEFAULT_RETRY_EVERY_MS,
    retries: value.retries ?? schedule?.retries ?? DEFAULT_RETRIES,
    ready: { query, loaded: [...loaded, ...exportedFromElsewhere(steps)] },
    window: window ? { start: window.start, overlapDays: window.overlap / DAY_MS } : null,
    steps,
  };
}

/** Exported before they have the run's date, these would send the day before's rows under that date's name. */
function exportedFromElsewhere(steps: Step[]): Feed[] {
  const mayLoad = (step: Step, { entity }: Feed) =>
    (step.kind === "download" || step.kind === "extract") && (step.feed?.entity ?? entity) === entity;
  return steps.flatMap((step, index) =>
    step.kind === "export" && !steps.slice(0, index).some((earlier) => mayLoad(earlier, step.feed)) ? [step.feed] : [],
  );
}

function readReady(reading: JobReading): JobSpec["ready"] {
  const { connection: name, sql, loaded: names = [] } = reading.value.ready ?? {};
  const loaded = names.map((feed, index) => feedNamed(reading, feed, ["ready", "loaded", index]));
  if (name === undefined && sql === undefined) return { query: null, loaded };
  if (name === undefined || sql === undefined)
    throw reading.errorAt(["ready"], "ready needs both a connection and sql.");
  const connection = connectionNamed(reading, name, ["ready", "connection"]);
  checkParameters(reading, [connection], { sql }, ["ready", "sql"], { single: true });
  return { query: { connection, sql }, loaded };
}
