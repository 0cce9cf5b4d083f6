// The alerts that the recipients under a spec's `notify` have yet to get. They share the outbox, a channel an address.
import type { Home } from "../home/home.js";
import { statement, transaction } from "./control.js";

/** Where an alert about a feed waits until its spec has been read. */
export const UNADDRESSED = "owners";
const PREFIX = "owner ";

export type OwnerChannel = typeof UNADDRESSED | `${typeof PREFIX}${string}`;

export const ownerChannel = (address: string): OwnerChannel => `${PREFIX}${address}`;

/** A test of a row of `alert_outbox`. */
export const IS_FOR_OWNER = `channel LIKE '${PREFIX}%'`;

/** Puts an alert in the queue of each address, in its place. */
export function addressAlert(home: Home, alertId: number, addresses: string[]): void {
  transaction(home, () => {
    for (const address of addresses)
      statement(home, "INSERT OR IGNORE INTO alert_outbox (channel, alertId) VALUES (?, ?)").run(
        ownerChannel(address),
        alertId,
      );
    statement(home, "DELETE FROM alert_outbox WHERE channel = ? AND alertId = ?").run(UNADDRESSED, alertId);
  });
}

export function ownersWithAlerts(home: Home): string[] {
  const sql = `SELECT DISTINCT substr(channel, ${PREFIX.length + 1}) FROM alert_outbox WHERE ${IS_FOR_OWNER}`;
  return statement<string>(home, sql).pluck().all();
}
