// What the page's operations are asked with. They withhold record values themselves, so no template can show one.
import { wallClock } from "../../calendar/clock.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import { feedName } from "../../values/feed.js";
import type { Configuration } from "../serve/service.js";
import { waitingSets, type WaitingSet } from "../waiting-sets.js";
import type { FromTarget } from "./ask-target.js";
import type { ShownSpecs } from "./sound-specs.js";

export { zoneOf } from "../../home/clock.js";
export { namedDate } from "../../repair/named.js";

export interface PageConfiguration extends Configuration, ShownSpecs {
  /** As it last answered. */
  target: FromTarget;
}

export interface ViewerContext extends PageConfiguration {
  /** False for a viewer. Free text from a file, a database or an admin counts as values, since it may quote them. */
  seesValues: boolean;
}

const waiting = new WeakMap<ViewerContext, WaitingSet[]>();

/** Read once for each request, which has a context of its own. */
export function setsOf(viewer: ViewerContext): WaitingSet[] {
  if (!waiting.has(viewer)) waiting.set(viewer, waitingSets(viewer.home, viewer.specs));
  return waiting.get(viewer)!;
}

export function valuesOnly<T>({ seesValues }: ViewerContext, value: T): T | null {
  return seesValues ? value : null;
}

/** Null where the specs have no such feed: what was read as a manifest may then be somebody's data. */
export function knownFeed(specs: Specs, { entity, source }: { entity: string | null; source: string | null }) {
  const spec = specs.entities.get(entity ?? "");
  const isKnown = spec && (source === null ? spec.sources === null : spec.sources?.includes(source));
  return isKnown ? feedName({ entity: spec.entity, source }) : null;
}

/** `YYYY-MM-DD HH:mm`, in the home's zone. */
export function localTime(home: Home, instant: string | number): string {
  const { date, time } = wallClock(new Date(instant), home.settings.timezone);
  return `${date} ${time}`;
}
