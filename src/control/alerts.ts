// Alerts, and the outbox of those that a channel has yet to carry.
import type { Home } from "../home/home.js";
import { IS_OVER } from "./alert-causes.js";
import { statement, transaction } from "./control.js";
import { IS_FOR_OWNER, UNADDRESSED, type OwnerChannel } from "./owner-outbox.js";

export type Channel = "email" | "webhook";

export type AlertKind =
  | "quarantined"
  | "rejected"
  | "late"
  | "held"
  | "incomplete"
  | "gap"
  | "stale"
  | "export-stale"
  | "changed-by-hand"
  | "job-failed"
  | "job-missed"
  | "job-never-ready"
  | "holidays"
  | "credential-refused"
  | "credential-expires"
  | "token-expires"
  | "recipient-refused"
  | "fault"
  | "summary";

/** The kinds whose subject is a feed or an entity. */
const ABOUT_FEEDS: AlertKind[] = [
  "quarantined",
  "rejected",
  "late",
  "held",
  "incomplete",
  "gap",
  "stale",
  "export-stale",
  "changed-by-hand",
];

export interface NewAlert {
  kind: AlertKind;
  /** Tells one cause of this kind from another. A cause is raised once. */
  cause: string;
  /** The feed, job, calendar or credential that it is about. */
  subject: string;
  /** Free of data values and secrets. */
  text: string;
  fileId?: number | null;
}

export interface Alert extends Omit<NewAlert, "cause"> {
  id: number;
  raisedAt: string;
  acknowledgedAt: string | null;
  acknowledgedBy: string | null;
  /** Whether its cause has ended: the file has loaded, the run has finished. */
  over: boolean;
}

const COLUMNS = `id, kind, subject, text, fileId, raisedAt, acknowledgedAt, acknowledgedBy, ${IS_OVER} AS "over"`;

/** The test for an alert that nobody has acknowledged. */
export const IS_OPEN = "acknowledgedAt IS NULL AND kind <> 'summary'";

/** The test for one that still asks for attention. */
export const IS_PRESSING = `${IS_OPEN} AND NOT ${IS_OVER}`;

export function channelsOf(home: Home): Channel[] {
  return (["email", "webhook"] as const).filter((channel) => home.settings.alerts[channel]);
}

export function isRaised(home: Home, kind: AlertKind, cause: string): boolean {
  return statement(home, "SELECT 1 FROM alerts WHERE kind = ? AND cause = ?").get(kind, cause) !== undefined;
}

/** Writes nothing where every cause has been raised before. */
export function raiseAlerts(home: Home, alerts: NewAlert[]): void {
  const fresh = alerts.filter(({ kind, cause }) => !isRaised(home, kind, cause));
  if (fresh.length === 0) return;
  const add = "INSERT OR IGNORE INTO alerts (kind, cause, subject, text, fileId, raisedAt) VALUES (?, ?, ?, ?, ?, ?)";
  const post = "INSERT INTO alert_outbox (channel, alertId) VALUES (?, ?)";
  transaction(home, () => {
    for (const { kind, cause, subject, text, fileId = null } of fresh) {
      const added = statement(home, add).run(kind, cause, subject, text, fileId, new Date().toISOString());
      const owners = home.settings.alerts.email && ABOUT_FEEDS.includes(kind) ? [UNADDRESSED] : [];
      if (added.changes)
        for (const channel of [...channelsOf(home), ...owners])
          statement(home, post).run(channel, added.lastInsertRowid);
    }
  });
}

/** Forgets the causes of this kind and subject that have ended, so that one that comes back is raised anew. */
export function endCauses(home: Home, kind: AlertKind, subject: string, lasting: string[]): void {
  const sql = "SELECT id, cause FROM alerts WHERE kind = ? AND cause IS NOT NULL AND subject = ?";
  for (const { id, cause } of statement<{ id: number; cause: string }>(home, sql).all(kind, subject)) {
    if (!lasting.includes(cause)) statement(home, "UPDATE alerts SET cause = NULL WHERE id = ?").run(id);
  }
}

export function selectAlerts(home: Home, clause: string, ...parameters: unknown[]): Alert[] {
  const rows = statement<Alert>(home, `SELECT ${COLUMNS} FROM alerts ${clause}`).all(...parameters);
  return rows.map((row) => ({ ...row, over: Boolean(row.over) }));
}

export function unsentAlerts(home: Home, channel: Channel | OwnerChannel): Alert[] {
  return selectAlerts(home, "WHERE id IN (SELECT alertId FROM alert_outbox WHERE channel = ?) ORDER BY id", channel);
}

export function markSent(home: Home, channel: Channel | OwnerChannel, upToId: number): void {
  statement(home, "DELETE FROM alert_outbox WHERE channel = ? AND alertId <= ?").run(channel, upToId);
}

export function markUnsent(home: Home, channel: Channel | OwnerChannel, error: string): void {
  statement(home, "UPDATE alert_outbox SET error = ? WHERE channel = ? AND error IS NOT ?").run(error, channel, error);
}

/** What each channel has yet to carry, and why. */
export function outboxOf(home: Home): { channel: Channel; unsent: number; error: string | null }[] {
  const sql = `SELECT iif(${IS_FOR_OWNER}, 'email', channel) AS channel, count(DISTINCT alertId) AS unsent, max(error) AS error
    FROM alert_outbox GROUP BY 1`;
  const channels = channelsOf(home);
  return statement<ReturnType<typeof outboxOf>[number]>(home, sql)
    .all()
    .filter(({ channel }) => channels.includes(channel));
}

/** Without an id, every open alert. Returns how many there were. */
export function markAcknowledged(home: Home, id: number | null, who: string): number {
  const sql = `UPDATE alerts SET acknowledgedAt = ?, acknowledgedBy = ?
    WHERE acknowledgedAt IS NULL AND id = coalesce(?, id)`;
  return statement(home, sql).run(new Date().toISOString(), who, id).changes;
}

/** The pressing alerts that an admin has been shown, and none that has been raised since. */
export function markAcknowledgedUpTo(home: Home, newestId: number, who: string): void {
  const sql = `UPDATE alerts SET acknowledgedAt = ?, acknowledgedBy = ? WHERE id <= ? AND ${IS_PRESSING}`;
  statement(home, sql).run(new Date().toISOString(), who, newestId);
}
