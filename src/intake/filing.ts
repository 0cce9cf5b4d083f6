// Files that have been decided are moved a batch at a time, so that they share their waits for the disk.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { quickTransaction } from "../control/control.js";
import type { FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import type { Outcome } from "../load/delivery.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { createMutex } from "../system/mutex.js";
import type { Fault } from "./fault.js";
import { finishMoves } from "./moves.js";
import { recordOutcome } from "./record-outcome.js";

export interface Filing {
  /** For all the shares of one delivery at once, so that none is ever tried without the others. */
  record(shares: { file: FileRecord; outcome: Outcome; spec: EntitySpec | null }[]): Promise<void>;
  moveIfDue(): Promise<void>;
  /** Returns what could not be moved. */
  move(): Promise<Fault[]>;
}

const MOVE_EVERY_MS = 200;
/** Moves that keep failing pile up, and trying them all again must not become most of the work. */
const PAUSE_PER_FAILURE = 10;

export function startFiling(home: Home, onDecided?: (record: FileRecord) => void): Filing {
  // With loads side by side, no file may be given a new place while it is being moved to its old one.
  const mutex = createMutex();
  const decided: FileRecord[] = [];
  let dueAt = 0;

  async function move(): Promise<Fault[]> {
    const startedAt = Date.now();
    dueAt = Infinity;
    const faults = await mutex.run(async () => {
      const faults = await finishMoves(home);
      for (const record of decided.splice(0)) onDecided?.(record);
      return faults;
    });
    dueAt = Date.now() + MOVE_EVERY_MS + (faults.length > 0 ? (Date.now() - startedAt) * PAUSE_PER_FAILURE : 0);
    // SQLite answers without ever yielding, and signals and messages are only heard once this thread yields.
    await yieldToEventLoop();
    return faults;
  }

  return {
    record: (shares) =>
      mutex.run(async () => {
        quickTransaction(home, () =>
          shares.forEach(({ file, outcome, spec }) => recordOutcome(home, file, outcome, spec)),
        );
        for (const { file } of shares) if (file.status !== "held") decided.push(file);
      }),
    moveIfDue: async () => void (Date.now() >= dueAt && (await move())),
    move,
  };
}
