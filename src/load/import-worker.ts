import type { Database, TargetConfig } from "../db/database.js";
import { serveParent } from "../system/threads.js";
import { openArea } from "../warehouse/target.js";
import { importWriter } from "./import-writer.js";

let db: Database | undefined;

const writer = importWriter(async () => db!);

const service = {
  ...writer,
  async connect(config: TargetConfig): Promise<void> {
    db = (await openArea(config, "imp")).db;
  },
  // Closing takes a while, and by then the parent is too busy with its own to ask for it.
  commit: () => writer.commit().then(() => db!.close()),
  end: async () => db?.close(),
};

serveParent(service);

export type ImportService = typeof service;
