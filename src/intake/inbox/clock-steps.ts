// A file's wait is recorded by the wall clock, since it outlasts a process. But that clock is sometimes set, or jumps when
// a machine wakes. The machine's steady clock, which all its processes share, shows by how much.
import type { Sighting } from "../../control/files.js";

/** The two clocks are read a moment apart. */
const LEAST_STEP_MS = 500;
/** Where each pass runs on a new machine, every look finds a step, and a wait must still end. */
const MOST_STEPS_FORWARD = 3;

interface Timing {
  since: number;
  /** How far the wall clock was ahead of the steady one. Sightings by earlier versions lack it. */
  clockOffset?: number;
  stepsForward?: number;
}

export type TimedSighting = Sighting & Timing;

export const clockOffset = (): number => Date.now() - Number(process.hrtime.bigint() / 1_000_000n);

/** By how much the wall clock has been set since the timing was taken. A restart of the machine counts as a step. */
function stepSince({ clockOffset: before, stepsForward = 0 }: Timing): number {
  const step = before === undefined ? 0 : clockOffset() - before;
  return step <= -LEAST_STEP_MS || (step >= LEAST_STEP_MS && stepsForward < MOST_STEPS_FORWARD) ? step : 0;
}

/** The same start of a wait, on the wall clock as it is now. */
export function acrossClockSteps(timing: Timing): Timing {
  const step = stepSince(timing);
  const since = Math.min(timing.since + step, Date.now());
  return { since, clockOffset: clockOffset(), stepsForward: (timing.stepsForward ?? 0) + (step > 0 ? 1 : 0) };
}

/** `seenAt` is the last time at which the file is known to have been unchanged. */
export function isReady(sighting: TimedSighting, seenAt = Date.now()): boolean {
  return sighting.readyAt + stepSince(sighting) <= seenAt;
}
