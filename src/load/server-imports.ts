// On a server the import rows go in the load's own transaction. Only many rows, for plain tables that nobody is using,
// go beside it on a second connection. The server cannot see that one connection waits for the other, so anything
// that held up either could hang them both.
import type { Extract } from "../format/extract.js";
import { MANY_ROWS } from "../warehouse/apply.js";
import type { Target } from "../warehouse/target.js";
import { importWriter, inLoadsTransaction, type ImportRows, type LoadImports } from "./import-writer.js";

/** `mayGoBeside` where the engine can take a table without waiting, and the history is plain. */
export function serverImports(target: Target, { spec, manifest }: Extract, mayGoBeside: boolean): LoadImports {
  const { db } = target;
  const second = importWriter(target.second);
  let takenAhead: Promise<boolean> | undefined;
  let isBeside = false;
  let underWay: Promise<unknown> | undefined;
  let writeAtLast: (() => Promise<void>) | undefined;

  async function takeTable(count: number): Promise<boolean> {
    if (!mayGoBeside || spec.sources || count < MANY_ROWS) return false;
    // Whoever holds the history up may be waiting for the import table.
    await db.limitWaits!();
    // A server with no connection to spare is slower, not down.
    if (!(await target.second().catch(() => null))) return false;
    await second.begin(spec, manifest);
    return (await second.take(count)) || second.end().then(() => false);
  }

  async function writeWithin(rows: ImportRows): Promise<void> {
    const writer = importWriter(inLoadsTransaction(db));
    await writer.begin(spec, manifest);
    await writer.write(rows);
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
    },
    start(rows) {
      if (isBeside) leaveRunning(second.write(rows));
      else writeAtLast = () => writeWithin(rows);
    },
    async beforeCommit() {
      await underWay;
      await writeAtLast?.();
    },
    afterCommit: async () => (isBeside ? second.commit() : undefined),
    idle: async () => void (await Promise.allSettled([underWay])),
    end: () => second.end(),
  };
}
