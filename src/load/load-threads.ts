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
function writerFor({ config, imports }: Target, { file }: Extract): ImportWriter {
  if (config.engine !== "sqlite" || statSync(file.path).size <= BYTES_WORTH_A_THREAD) return importWriter(imports);
  let thread: ReturnType<typeof borrowThread<ImportService>> | undefined;
  return {
    begin: (spec, feed) => (thread = borrowThread<ImportService>()).calls.begin(config, spec, feed),
    write: (rows) => thread!.calls.write(rows),
    commit: () => thread!.calls.commit(),
    end: async () => thread?.calls.end().finally(thread.giveBack),
  };
}

/** The writer of one load's import rows. */
export function openImports(target: Target, extract: Extract) {
  const { spec, manifest } = extract;
  const writer = writerFor(target, extract);
  let begun: Promise<void> | undefined;

  function begin(): Promise<void> {
    (begun ??= writer.begin(spec, { entity: manifest.entity, source: manifest.source })).catch(() => {});
    return begun;
  }

  return {
    ...writer,
    /** May be called again. */
    begin,
    /** On a server, waiting for the import's locks while holding the history's could deadlock, unseen by the server. */
    async beginBeforeHistory(): Promise<void> {
      const locked = begin();
      if (target.config.engine !== "sqlite") await locked;
    },
    async end(): Promise<void> {
      await Promise.allSettled([begun]);
      await writer.end();
    },
  };
}
