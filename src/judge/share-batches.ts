import { availableParallelism } from "node:os";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { RecordBatch } from "../format/extract.js";
import { borrowThread, prepareThread } from "../system/threads.js";
import { copyOfBytes, copyOfWords, newArena, type Arena } from "../values/arena.js";
import { batchJudge, type BatchSetup, type JudgedBatch } from "./judge-batch.js";
import type { JudgeService } from "./judge-service.js";
import type { Wanted } from "./problems/batch-problems.js";
import type { FetchVersions } from "./rows/lookup.js";

/** A thread costs about as much to start as this much of a file does to judge. */
export const BYTES_WORTH_A_THREAD = 8 * 2 ** 20;
const MOST_THREADS = 3;
const QUEUED_FOR_A_THREAD = 6;
const MOST_UNFINISHED = 16;

/** For a file that is being hashed, and will be judged next. */
export function prepareThreads(fileBytes: number): void {
  if (fileBytes > BYTES_WORTH_A_THREAD) prepareThread();
}

/**
 * Judges batches in order, on as many threads as pay. This thread reads the file, and takes a batch itself
 * whenever the others have enough to do, so the work is shared evenly whatever the file's shape.
 * Where it `sharesCores` with a busy server there is no time to fill, and it is spared compiling the same loops.
 * Each result is good until the next is asked for.
 */
export async function* shareBatches(
  batches: AsyncIterable<RecordBatch>,
  { fileBytes, sharesCores }: { fileBytes: number; sharesCores?: boolean },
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
        Math.max(fileBytes, seen) > BYTES_WORTH_A_THREAD
      ) {
        threads.push(startJudge(setup, fetch, sharesCores ? 1 : QUEUED_FOR_A_THREAD));
      }
      // Their answers are only heard between turns of the event loop.
      if (areAllBusy()) await yieldToEventLoop();
      while (sharesCores && areAllBusy()) yield* handOver();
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

/** Until it has started, it counts as having `starting` batches queued. */
function startJudge(setup: BatchSetup, fetch: FetchVersions, starting: number) {
  const { calls, giveBack, stop } = borrowThread<JudgeService>({ fetch });
  let queued = starting;
  // A thread that could not start is given a batch like any other, and its failure comes out there.
  const open = () => void (queued -= starting);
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
