// A job never runs twice at once. The lock dies with its holder, which is how a dead run is told from a live one.
import type { Home } from "../home/home.js";
import { tryLock } from "../home/locks.js";

export const DIED = "The gateway died, or was stopped, during this run.";

export const jobLockName = (job: string): string => `job-${job}`;

export function tryJobLock(home: Home, job: string): (() => void) | null {
  return tryLock(home, jobLockName(job));
}

export function isRunning(home: Home, job: string): boolean {
  const release = tryJobLock(home, job);
  release?.();
  return !release;
}
