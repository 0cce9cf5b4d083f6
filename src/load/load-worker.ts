// A thread of a large load: it helps to judge the file, and then writes SQLite's import table.
// In a backlog, it reads the next file.
import type { Database } from "../db/database.js";
import { judgeService } from "../judge/judge-service.js";
import { readWhole } from "../judge/read-ahead/read-whole.js";
import type { FetchVersions } from "../judge/rows/lookup.js";
import { serveParent } from "../system/threads.js";
import { openArea } from "../warehouse/target.js";
import { importTransaction, type ImportTransaction } from "./writers/sqlite-imports.js";

let db: Database | undefined;
let imports: ImportTransaction | undefined;

const open = async (folder: string) => (db = (await openArea({ engine: "sqlite", folder }, "imp")).db);

const importService: ImportTransaction = {
  startImport: (folder, rows) => (imports ??= importTransaction(open)).startImport(folder, rows),
  // Closing takes a while, and by then the parent is too busy with its own file to ask for it.
  commitImport: () => imports!.commitImport().then(() => db!.close()),
  async endImport() {
    imports = undefined;
    await db?.close();
  },
};

const fetch: FetchVersions = (lookup, keys) => parent.fetch(lookup, keys);
const parent = serveParent<{ fetch: FetchVersions }>({ ...judgeService(fetch), ...importService, readWhole });
