import type { Access, Database, ServerConfig, TargetConfig } from "./database.js";

type TargetSettings = Pick<ServerConfig, "schemas" | "distributed"> & { engine: TargetConfig["engine"]; url?: string };

/** `folder` is where SQLite's files go. */
export function targetConfig(
  { engine, url, schemas, distributed }: TargetSettings,
  folder: string,
  login: Pick<ServerConfig, "user" | "password"> = {},
): TargetConfig {
  return engine === "sqlite" ? { engine, folder } : { engine, url: url!, schemas, distributed, ...login };
}

/** Each driver is loaded only when its engine is the target. */
export async function connect(config: TargetConfig, access: Access): Promise<Database> {
  if (config.engine === "sqlite") return (await import("./sqlite/connect.js")).connectSqlite(config.folder, access);
  if (config.engine === "postgres") {
    // Node 20 has none, and `pg` then loads all of `fetch` to find out where it runs, which takes as long as loading `pg`.
    (globalThis as { navigator?: object }).navigator ??= { userAgent: "Node.js" };
    return (await import("./postgres/connect.js")).connectPostgres(config, access);
  }
  return (await import("./mssql/connect.js")).connectMssql(config, access);
}
