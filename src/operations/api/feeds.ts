import { standingOf } from "../page/standing.js";
import type { PageConfiguration } from "../page/viewer.js";
import { statusOf, type FeedStatus } from "../status.js";
import { covers, type Token } from "../tokens.js";

/** Where each of a token's feeds stands, as `status --json` gives it. */
export function feedsFor(configuration: PageConfiguration, token: Token): FeedStatus[] {
  return standingOf({ ...configuration, seesValues: false })
    .filter(({ entity }) => covers(token, entity))
    .map(({ neverSent: _, ...standing }) => statusOf(standing));
}
