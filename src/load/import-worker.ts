import type { Database, TargetConfig } from "../db/database.js";
import { serveParent } from "../system/threads.js";
import { openArea } from "../warehouse/target.js";
import { importWriter } from "./import-writer.js";

let db: Database | undefined;

const service = {
  ...importWriter(async () => db!),
  async connect(config: TargetConfig): Promise<void> {
    db = (await openArea(config, "imp")).db;
  },
  end: async () => db?.close(),
};

serveParent(service);

export type ImportService = typeof service;
