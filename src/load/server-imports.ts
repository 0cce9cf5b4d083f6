// On a server the import rows go in the load's own transaction. Only many rows, for plain tables that nobody is using,
// go beside it on a second connection. The server cannot see that one connection waits for the other, so neither may
// wait long for a lock.
import type { Database } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import { MANY_ROWS } from "../warehouse/apply.js";
import type { Target } from "../warehouse/target.js";
import { importWriter, inLoadsTransaction, type ImportRows, type LoadImports } from "./import-writer.js";

/** `mayGoBeside` where the engine can take a table without waiting, and the history is plain. */
export function serverImports(target: Target, { spec, manifest }: Extract, mayGoBeside: boolean): LoadImports {
  const { db } = target;
  let connected: Promise<Database | null> | undefined;
  const second = importWriter(async () => {
    const other = (await connected)!;
    return { ...other, begin: async () => void (await other.begin().then(other.limitWaits)) };
  });
  const within = importWriter(inLoadsTransaction(db));
  let takenAhead: Promise<boolean> | undefined;
  let isBeside = false;
  let underWay: Promise<unknown> | undefined;
  let rowsWithin: ImportRows | undefined;

  async function takeTable(count: number): Promise<boolean> {
    if (!mayGoBeside || spec.sources || count < MANY_ROWS) return false;
    await db.limitWaits!();
    // A server with no connection to spare is slower, not down.
    if (!(await (connected ??= target.connectAgain().catch(() => null)))) return false;
    await second.begin(spec, manifest);
    return (await second.take(count)) || second.end().then(() => false);
  }

  function leaveRunning(work: Promise<unknown>): void {
    (underWay = work).catch(() => {});
  }

  return {
    ahead(rows) {
      takenAhead = takeTable(manifest.count!);
      leaveRunning(takenAhead.then((taken) => (taken ? second.writeAhead(rows) : null)));
    },
    async prepare(count) {
      isBeside = (await takenAhead) || (await takeTable(count));
      if (isBeside) return;
      await within.begin(spec, manifest);
      // Before the history is altered, so that its readers do not wait for those of the import table.
      await within.reshape();
    },
    start(rows) {
      if (isBeside) leaveRunning(second.write(rows));
      else rowsWithin = rows;
    },
    async beforeCommit() {
      await underWay;
      if (rowsWithin) await within.write(rowsWithin);
    },
    afterCommit: async () => (isBeside ? second.commit() : undefined),
    idle: async () => void (await Promise.allSettled([underWay])),
    hasLimitedWaits: () => connected !== undefined,
    end: () => second.end().finally(async () => (await connected)?.close()),
  };
}
