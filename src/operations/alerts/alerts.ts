import { IS_OPEN, markAcknowledged, outboxOf, selectAlerts, type Alert } from "../../control/alerts.js";
import type { Home } from "../../home/home.js";
import { UsageError } from "../../values/errors.js";

export { outboxOf, type Alert };

/** Newest first. Without `all`, those that nobody has acknowledged. They hold no data values. */
export function listAlerts(home: Home, { all = false, last = 100 } = {}): Alert[] {
  const open = all ? "" : `WHERE ${IS_OPEN}`;
  return selectAlerts(home, `${open} ORDER BY id DESC LIMIT ?`, last);
}

/** Returns how many were open. */
export function acknowledge(home: Home, id: number | "all", who: string): number {
  if (id === "all") return markAcknowledged(home, null, who);
  if (selectAlerts(home, "WHERE id = ?", id).length === 0) throw new UsageError(`There is no alert ${id}.`);
  return markAcknowledged(home, id, who);
}
