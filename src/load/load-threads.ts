// The threads of a large load.
import { statSync } from "node:fs";
import type { Extract } from "../format/extract.js";
import { BYTES_WORTH_A_THREAD } from "../judge/share-batches.js";
import { borrowThread, prepareThread } from "../system/threads.js";
import type { Target } from "../warehouse/target.js";
import { importWriter, type ImportWriter } from "./import-writer.js";
import type { ImportService } from "./load-worker.js";

/** For a file that is being hashed, and will be loaded next. */
export function prepareThreads(fileBytes: number): void {
  if (fileBytes > BYTES_WORTH_A_THREAD) prepareThread();
}

/** SQLite holds up the thread that calls it, so a large import is written from one that the judge has done with. */
export function openImports({ config, imports }: Target, { file }: Extract): ImportWriter {
  if (config.engine !== "sqlite" || statSync(file.path).size <= BYTES_WORTH_A_THREAD) return importWriter(imports);
  let thread: ReturnType<typeof borrowThread<ImportService>> | undefined;
  return {
    begin: (spec, feed) => (thread = borrowThread<ImportService>()).calls.begin(config, spec, feed),
    write: (rows) => thread!.calls.write(rows),
    commit: () => thread!.calls.commit(),
    end: async () => thread?.calls.end().finally(thread.giveBack),
  };
}
