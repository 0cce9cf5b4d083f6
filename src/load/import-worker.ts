import { workerData } from "node:worker_threads";
import type { Database, TargetConfig } from "../db/database.js";
import { serveParent } from "../judge/threads.js";
import { openArea } from "../warehouse/target.js";
import { importWriter, type ImportWriter } from "./import-writer.js";

let db: Database | undefined;
const writer = importWriter(async () => (db = (await openArea(workerData as TargetConfig, "imp")).db));

serveParent({ ...writer, end: async () => db?.close() } satisfies ImportWriter);
