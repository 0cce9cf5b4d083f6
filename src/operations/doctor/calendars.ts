// Calendars and deadlines that can be read, but will not do what they seem to.
import { isOnCalendar, nextDate } from "../../calendar/calendar.js";
import { parseDeadline } from "../../calendar/deadline.js";
import { firstDateFrom } from "../../jobs/schedule.js";
import { DEFAULT_DUE } from "../../spec/entity/schema.js";
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import type { JobSpec } from "../../spec/jobs/job-spec.js";
import type { IsoDate } from "../../values/column-type.js";

/** Enough for a year of a monthly job, and for a month's end of a daily one. */
const RUNS_LOOKED_AT = 31;

export function calendarWarnings(specs: Specs, jobs: Iterable<JobSpec>, today: IsoDate): string[] {
  return [...[...specs.entities.values()].flatMap(idleDue), ...[...jobs].flatMap((job) => offDates(specs, job, today))];
}

function idleDue({ file, entity, calendar, due }: EntitySpec): string[] {
  if (calendar.days !== "any" || due === null || due === DEFAULT_DUE || parseDeadline(due)!.after) return [];
  return [
    `${entity} is never late: its calendar expects no date, so due: "${due}" has no effect. ` +
      `In ${file}, give it a calendar, or the most days between files, such as due: "+10d".`,
  ];
}

function offDates(specs: Specs, job: JobSpec, today: IsoDate): string[] {
  if (!job.schedule) return [];
  const dates = [firstDateFrom(job, today)];
  while (dates.length < RUNS_LOOKED_AT) dates.push(nextDate(job.calendar, dates.at(-1)!));
  const loaded = job.steps.flatMap((step) =>
    (step.kind === "download" || (step.kind === "extract" && !step.to)) && step.feed ? step.feed.entity : [],
  );
  return [...new Set(loaded)].flatMap((entity) => {
    const calendar = specs.entities.get(entity)?.calendar;
    const off = calendar && dates.find((date) => !isOnCalendar(calendar, date));
    if (!off) return [];
    return (
      `Job ${job.job} has a run for ${off}, which is not on ${entity}'s calendar, ${calendar.name}, so that file ` +
      `would be quarantined. Give the schedule in ${job.file} the same calendar.`
    );
  });
}
