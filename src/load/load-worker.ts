// A thread of a large load: it helps to judge the file, and then writes SQLite's import table.
import type { Database, TargetConfig } from "../db/database.js";
import { judgeService } from "../judge/judge-service.js";
import type { FetchVersions } from "../judge/rows/lookup.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { serveParent } from "../system/threads.js";
import type { Feed } from "../values/feed.js";
import { openArea } from "../warehouse/target.js";
import { importWriter, type ImportWriter } from "./import-writer.js";

let db: Database | undefined;
let writer: ImportWriter;

const importService = {
  begin(config: TargetConfig, spec: EntitySpec, feed: Feed): Promise<void> {
    writer = importWriter(async () => (db = (await openArea(config, "imp")).db));
    return writer.begin(spec, feed);
  },
  write: ((rows) => writer.write(rows)) satisfies ImportWriter["write"],
  // Closing takes a while, and by then the parent is too busy with its own to ask for it.
  commit: () => writer.commit().then(() => db!.close()),
  end: async () => db?.close(),
};

const fetch: FetchVersions = (lookup, keys) => parent.fetch(lookup, keys);
const parent = serveParent<{ fetch: FetchVersions }>({ ...judgeService(fetch), ...importService });

export type ImportService = typeof importService;
