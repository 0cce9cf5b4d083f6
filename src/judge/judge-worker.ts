import type { RecordBatch } from "../format/extract.js";
import { serveParent } from "../system/threads.js";
import type { Arena } from "../values/arena.js";
import { batchJudge, type BatchJudge, type BatchSetup } from "./judge-batch.js";
import type { Wanted } from "./problems/batch-problems.js";
import type { FetchVersions } from "./rows/lookup.js";

let judge: BatchJudge;
let turn: Promise<unknown> = Promise.resolve();

const service = {
  setUp(setup: BatchSetup): void {
    judge = batchJudge(setup, (lookup, keys) => parent.fetch(lookup, keys));
  },
  judge(batch: RecordBatch, wanted: Wanted, arena: Arena) {
    const judged = turn.then(() => judge(batch, wanted, arena));
    turn = judged;
    return judged;
  },
};

const parent = serveParent<{ fetch: FetchVersions }>(service);

export type JudgeService = typeof service;
