import { exportEntity, type Exported, type ExportRequest } from "../audit/export.js";
import type { Home } from "../home/home.js";
import { namedSlot } from "../repair/named.js";
import { readSpecs } from "../spec/read-specs.js";

/** Takes the request's dates as an admin typed them. */
export function exportFeeds(
  home: Home,
  request: Omit<ExportRequest, "asOf" | "since"> & { asOf?: string; since?: string },
): Promise<Exported[]> {
  const [asOf, since] = [request.asOf, request.since].map((text) => (text === undefined ? undefined : namedSlot(text)));
  const changes = request.changes || since !== undefined;
  return exportEntity(home, readSpecs(home.dir, home.settings), { ...request, asOf, since, changes });
}
