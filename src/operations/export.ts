import { exportEntity, type Exported, type ExportRequest } from "../audit/export.js";
import { parseDates } from "../format/manifest.js";
import type { Home } from "../home/home.js";
import { readSpecs } from "../spec/read-specs.js";
import { UsageError } from "../values/errors.js";

/** Takes the request's dates as an admin typed them. */
export function exportFeeds(home: Home, request: ExportRequest): Promise<Exported[]> {
  const [asOf, since] = [request.asOf, request.since].map((text) => {
    if (text === undefined) return undefined;
    const dates = parseDates(text);
    if (dates && dates.from === dates.date) return dates.date;
    throw new UsageError(`"${text}" is not a date. Write YYYY-MM-DD or YYYYMMDD.`);
  });
  const changes = request.changes || since !== undefined;
  return exportEntity(home, readSpecs(home.dir, home.settings), { ...request, asOf, since, changes });
}
