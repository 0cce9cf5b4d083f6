// The entities that share a file load together, or not at all.
import type { Database } from "../db/database.js";
import { fileFindings } from "../judge/findings.js";
import { feedName, type Feed } from "../values/feed.js";
import { problem } from "../values/problem.js";
import { checkOrder } from "./check-order.js";
import type { LoadContext } from "./context.js";
import type { LoadRequest, Outcome } from "./delivery.js";

export const stopsOthers = (outcome: Outcome | null | undefined): boolean =>
  outcome?.status === "held" || outcome?.status === "quarantined";

/** A file that only its arrival places is a resend if all of its shares are, and else none of them is. */
export const asNew = (shares: LoadRequest[]): LoadRequest[] =>
  shares.length === 1 ? shares : shares.map((request) => ({ ...request, isNew: true }));

/**
 * Adds to `known` the outcome of each share that is not its feed's next, so that none is written for nothing. The shares
 * do not wait for each other, since parents go first. A lone share's order is checked as it loads.
 */
export async function orderOfShares(
  db: Database,
  shares: LoadRequest[],
  known: (Outcome | null)[],
  context: LoadContext,
): Promise<(Outcome | null)[]> {
  if (shares.length === 1) return known;
  const entities = new Map(context.specs.entities);
  for (const { delivery } of shares) entities.delete(delivery.entity);
  const outside = { ...context, specs: { ...context.specs, entities } };
  async function orderOf(requests: LoadRequest[]): Promise<(Outcome | null)[]> {
    const outcomes = [...known];
    for (const [at, request] of requests.entries()) outcomes[at] ??= await checkOrder(db, request, outside);
    return outcomes;
  }
  const outcomes = await orderOf(shares);
  const resends = outcomes.filter((outcome) => outcome?.status === "duplicate").length;
  return resends === 0 || resends === shares.length ? outcomes : orderOf(asNew(shares));
}

/** What each share comes to, given that one of them cannot load. Those in `committed` have loaded before. */
export function allOrNone(
  shares: { delivery: Feed }[],
  outcomes: (Outcome | null)[],
  committed: (Outcome | null)[] = [],
): Outcome[] {
  const refused = outcomes.findIndex((outcome) => outcome?.status === "quarantined");
  const at = refused >= 0 ? refused : outcomes.findIndex(stopsOthers);
  const { status, problems } = outcomes[at]!;
  const cause = problems.find(({ level }) => level !== "warn")!;
  const other = `This file also holds ${feedName(shares[at]!.delivery)}`;
  const found =
    status === "held"
      ? { ...cause, awaited: undefined, message: `${other}, and loads with it. ${cause.message}` }
      : problem("other-share", `${other}, which cannot load (${cause.code}), so none of it has loaded.`, {
          value: feedName(shares[at]!.delivery),
        });
  return outcomes.map((own, share) => {
    if (committed[share] || own?.status === status) return own!;
    return { ...fileFindings([found]), bodyDigest: own?.bodyDigest ?? null, status, loadId: null };
  });
}
