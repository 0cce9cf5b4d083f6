// SQLite's import tables are in a file of their own. A load writes that beside its history, and commits it just after.
import { statSync } from "node:fs";
import type { Extract } from "../format/extract.js";
import { BYTES_WORTH_A_THREAD } from "../judge/share-batches.js";
import { borrowThread } from "../system/threads.js";
import type { Target } from "../warehouse/target.js";
import { importWriter, type ImportWriter, type LoadImports } from "./import-writer.js";
import type { ImportService } from "./load-worker.js";

/** SQLite holds up the thread that calls it, so a large import is written from one that the judge has done with. */
function writerFor({ config, imports }: Target, { file }: Extract): ImportWriter {
  if (statSync(file.path).size <= BYTES_WORTH_A_THREAD) return importWriter(imports);
  let thread: ReturnType<typeof borrowThread<ImportService>> | undefined;
  return {
    begin: (spec, feed) => (thread = borrowThread<ImportService>()).calls.begin(config, spec, feed),
    write: (rows) => thread!.calls.write(rows),
    commit: () => thread!.calls.commit(),
    end: async () => thread?.calls.end().finally(thread.giveBack),
  };
}

export function fileImports(target: Target, extract: Extract): LoadImports {
  const { entity, source } = extract.manifest;
  const writer = writerFor(target, extract);
  let begun: Promise<void> | undefined;
  let idle: Promise<void> | undefined;
  let ended: Promise<void> | undefined;
  return {
    prepare: async () => void (begun = writer.begin(extract.spec, { entity, source })).catch(() => {}),
    start: (rows) => void (idle = writer.write(rows).catch(() => {})),
    beforeCommit: () => begun!,
    afterCommit: () => writer.commit(),
    idle: async () => idle,
    end: () => (ended ??= Promise.allSettled([begun]).then(writer.end)),
  };
}
