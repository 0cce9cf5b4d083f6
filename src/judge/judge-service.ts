import type { RecordBatch } from "../format/extract.js";
import type { Arena } from "../values/arena.js";
import { batchJudge, type BatchJudge, type BatchSetup } from "./judge-batch.js";
import type { Wanted } from "./problems/batch-problems.js";
import type { FetchVersions } from "./rows/lookup.js";

/** What a thread does for `shareBatches`. */
export function judgeService(fetch: FetchVersions) {
  let judge: BatchJudge;
  let lastBatch: Promise<unknown>;
  return {
    setUp(setup: BatchSetup): void {
      judge = batchJudge(setup, fetch);
      lastBatch = Promise.resolve();
    },
    judge(batch: RecordBatch, wanted: Wanted, arena: Arena) {
      const judged = lastBatch.then(() => judge(batch, wanted, arena));
      lastBatch = judged;
      return judged;
    },
  };
}

export type JudgeService = ReturnType<typeof judgeService>;
