// `{date:dd.MM.yyyy}` in a job's URLs and paths.
import { formatDate } from "../../values/date-format.js";
import { UsageError } from "../../values/errors.js";
import { DATE_PARAMETERS, type Dates } from "./job-spec.js";

/** A date without a format is `yyyy-MM-dd`. */
export function fillTemplate(template: string, dates: Dates, source: string | null = null): string {
  return template.replace(/\{(\w+)(?::([^{}]*))?\}/g, (_, name: string, format?: string) => {
    if (name === "source" && source !== null) return source;
    if (Object.hasOwn(dates, name)) return formatDate(dates[name as keyof Dates], format ?? "yyyy-MM-dd");
    const known = [...DATE_PARAMETERS, ...(source === null ? [] : ["source"])].map((each) => `{${each}}`);
    throw new UsageError(`{${name}} has no value here. Use ${known.join(", ")}, as in {date:yyyyMMdd}.`);
  });
}
