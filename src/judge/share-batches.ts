import { availableParallelism } from "node:os";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { RecordBatch } from "../format/extract.js";
import { borrowThread, prepareThread } from "../system/threads.js";
import { copyOfBytes, copyOfWords, newArena, type Arena } from "../values/arena.js";
import { thresholds } from "../values/thresholds.js";
import { batchJudge, type BatchSetup, type JudgedBatch } from "./judge-batch.js";
import type { JudgeService } from "./judge-service.js";
import type { Wanted } from "./problems/batch-problems.js";
import type { FetchVersions } from "./rows/lookup.js";

const MOST_THREADS = 3;
const QUEUED_FOR_A_THREAD = 6;
const MOST_UNFINISHED = 16;

/** For a file that is being hashed, and will be judged next. */
export function prepareThreads(fileBytes: number): void {
  if (fileBytes > thresholds.threadBytes) prepareThread();
}

/**
 * Judges batches in order, on as many threads as pay. This thread reads the file, and takes a batch itself
 * whenever the others have enough to do, so the work is shared evenly whatever the file's shape.
 * Each result is good until the next is asked for.
 */
export async function* shareBatches(
  batches: AsyncIterable<RecordBatch>,
  fileBytes: number,
  setup: BatchSetup,
  fetch: FetchVersions,
  wanted: () => Wanted,
): AsyncGenerator<JudgedBatch> {
  const judgeHere = batchJudge(setup, fetch);
  const threads: ReturnType<typeof startJudge>[] = [];
  const unfinished: Promise<JudgedBatch>[] = [];
  const done = new WeakSet<Promise<JudgedBatch>>();
  const arenas: Arena[] = [];
  const areAllBusy = () => threads.length > 0 && !threads.some((thread) => thread.hasRoom());
  let seen = 0;

  async function* handOver(): AsyncGenerator<JudgedBatch> {
    const judged = await unfinished.shift()!;
    yield judged;
    arenas.push({ buffer: judged.arena.buffer, used: 0 });
  }

  try {
    for await (const batch of batches) {
      // A packed file's size says little, so what has been read counts too.
      seen += batch.bytes.length;
      while (
        threads.length < Math.min(availableParallelism() - 1, MOST_THREADS) &&
        Math.max(fileBytes, seen) > thresholds.threadBytes
      ) {
        threads.push(startJudge(setup, fetch));
      }
      // Their answers are only heard once this thread yields.
      if (areAllBusy()) await yieldToEventLoop();
      const thread = threads.find((candidate) => candidate.hasRoom());
      const judged = (thread?.judge ?? judgeHere)(batch, wanted(), arenas.pop() ?? newArena({ shared: true }));
      const settled = judged.then(
        () => done.add(judged),
        () => done.add(judged),
      );
      unfinished.push(judged);
      if (!thread) await settled;
      while (unfinished.length > MOST_UNFINISHED || (unfinished[0] && done.has(unfinished[0]))) yield* handOver();
    }
    while (unfinished.length > 0) yield* handOver();
  } finally {
    for (const thread of threads) thread.release();
  }
}

/** Until it has started, it counts as busy. */
function startJudge(setup: BatchSetup, fetch: FetchVersions) {
  const { calls, giveBack, stop } = borrowThread<JudgeService>({ fetch });
  let queued = QUEUED_FOR_A_THREAD;
  // A thread that could not start is given a batch like any other, and its failure comes out there.
  const open = () => void (queued -= QUEUED_FOR_A_THREAD);
  calls.setUp(setup).then(open, open);
  return {
    release: () => (queued === 0 ? giveBack() : stop()),
    hasRoom: () => queued < QUEUED_FOR_A_THREAD,
    judge(batch: RecordBatch, wanted: Wanted, arena: Arena): Promise<JudgedBatch> {
      queued++;
      const shared = {
        ...batch,
        bytes: copyOfBytes(arena, batch.bytes),
        lines: copyOfWords(arena, batch.lines),
        bounds: copyOfWords(arena, batch.bounds),
      };
      return calls.judge(shared, wanted, arena).finally(() => queued--);
    },
  };
}
