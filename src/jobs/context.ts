import { wallClock } from "../calendar/clock.js";
import type { Home } from "../home/home.js";
import type { Fault } from "../intake/fault.js";
import type { Specs } from "../spec/entity-spec.js";
import { minuteOf } from "./schedule.js";

export interface Clock {
  home: Home;
  now(): Date;
}

export const clockOf = (home: Home): Clock => ({ home, now: () => new Date() });

/** What running a job needs. */
export interface JobContext extends Clock {
  specs: Specs;
  /** Gathers what kept a job's files from loading. */
  faults: Fault[];
}

export const contextOf = (home: Home, specs: Specs): JobContext => ({ ...clockOf(home), specs, faults: [] });

/** `YYYY-MM-DD HH:mm` on the home's wall clock. */
export function minuteNow({ home, now }: Clock): string {
  return minuteOf(wallClock(now(), home.settings.timezone));
}
