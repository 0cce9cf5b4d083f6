// Where every feed stands, from the home's own records and what the target last said. It never waits for the target.
import { statement } from "../../control/control.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import type { Configuration } from "../serve/service.js";
import { ownPositions, standingAt, targetPositions, type Positions, type Standing } from "../standing.js";

export type { Standing };

/** What only the target knows. A feed's `last` is set only where another home has taken it further than this one. */
export interface FromTarget {
  positions: Positions;
  faults: Fault[];
}

export async function askTarget({ home, specs }: Configuration): Promise<FromTarget> {
  const found: FromTarget = { positions: new Map(), faults: [] };
  // Read before and after, so that a load or a rewind in between is not taken for another home's.
  const before = ownPositions(home, specs);
  const positions = await targetPositions(home, specs, found.faults).catch(
    (error) => void found.faults.push(faultOf(error)),
  );
  const after = ownPositions(home, specs);
  for (const [feed, { last, skips }] of positions ?? []) {
    const isAhead = [before, after].every((own) => (last ?? "") > (own.get(feed)?.last ?? ""));
    found.positions.set(feed, { last: isAhead ? last : null, skips });
  }
  return found;
}

export function standingOf({ home, specs }: Configuration, target: FromTarget): Standing[] {
  const positions = ownPositions(home, specs);
  for (const [feed, own] of positions) {
    const { last = null, skips = [] } = target.positions.get(feed) ?? {};
    if ((last ?? "") > (own.last ?? "")) own.last = last;
    own.skips.push(...skips);
  }
  return standingAt(home, specs, positions).feeds;
}

export function fileCounts({ home }: Configuration, statuses: readonly string[]): Record<string, number> {
  const count = statement<{ count: number }>(home, "SELECT count(*) AS count FROM files WHERE status = ?");
  return Object.fromEntries(statuses.map((status) => [status, count.get(status)!.count]));
}
