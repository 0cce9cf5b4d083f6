// The threads of a large load.
import { statSync } from "node:fs";
import type { TargetConfig } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import { BYTES_WORTH_A_THREAD, JUDGE_WORKER } from "../judge/share-batches.js";
import { prepareThread, startThread } from "../system/threads.js";
import type { Target } from "../warehouse/target.js";
import type { ImportService } from "./import-worker.js";
import { importWriter, type ImportWriter } from "./import-writer.js";

const IMPORT_WORKER = "./import-worker.js";

/** SQLite holds up the thread that calls it, so a large import is written from another. */
const importsInThread = (engine: TargetConfig["engine"], fileBytes: number) =>
  engine === "sqlite" && fileBytes > BYTES_WORTH_A_THREAD;

/** For a file that is being hashed, and will be loaded next. */
export function prepareThreads(engine: TargetConfig["engine"], fileBytes: number): void {
  if (fileBytes > BYTES_WORTH_A_THREAD) prepareThread(JUDGE_WORKER);
  if (importsInThread(engine, fileBytes)) prepareThread(IMPORT_WORKER);
}

export function openImports({ config, imports }: Target, { file }: Extract): ImportWriter {
  if (!importsInThread(config.engine, statSync(file.path).size)) return importWriter(imports);
  const { calls, stop } = startThread<ImportService>(IMPORT_WORKER);
  return {
    begin: (spec, feed) => calls.connect(config).then(() => calls.begin(spec, feed)),
    write: calls.write,
    commit: calls.commit,
    end: () => calls.end().finally(stop),
  };
}
