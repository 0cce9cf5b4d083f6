import { wallClock, type WallClock } from "../calendar/clock.js";
import type { IsoDate } from "../values/column-type.js";
import type { Home } from "./home.js";

/** In the home's time zone. */
export const nowIn = (home: Home): WallClock => wallClock(new Date(), home.settings.timezone);

export const todayIn = (home: Home): IsoDate => nowIn(home).date;

/** The name of the home's time zone, which is the machine's unless it sets one. */
export const zoneOf = (home: Home): string =>
  home.settings.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
