// Each command that the model gives: as an admin types it, and as the call that does the same in the test's own process.
import type { Home } from "../../../src/operations/home.js";
import { decide, type Verdict } from "../../../src/operations/repairs/decisions.js";
import { repair, type Repair } from "../../../src/operations/repairs/previewed.js";
import { skip } from "../../../src/operations/repairs/skips.js";
import { type Fault, run } from "../../../src/operations/run.js";

export interface Command {
  words: string[];
  call(home: Home): Promise<Fault[]>;
  /** Set where it lists the exports that it makes stale. */
  repair?: Repair;
}

const BY = { who: "model", reason: "drawn" };
const QUIET = { onFile() {}, onNote() {} };

export const RUN: Command = { words: ["run"], call: (home) => run(home, QUIET) };

export const deciding = (verdict: Verdict, ids: number[]): Command => ({
  words: [verdict, ...ids.map(String), "--reason", BY.reason],
  call: (home) => decide(home, verdict, { ids }, BY, QUIET),
});

export const skipping = (feed: string, slot: string): Command => ({
  words: ["skip", feed, slot, "--reason", BY.reason, "--yes"],
  call: (home) => skip(home, feed, slot, BY, QUIET),
});

export function repairing(request: Repair): Command {
  const { force, ...rest } = { force: false, ...request };
  return {
    words: [...Object.values(rest).map(String), "--yes", ...(force ? ["--force"] : [])],
    call: (home) => repair(home, request, BY, QUIET),
    repair: request,
  };
}
