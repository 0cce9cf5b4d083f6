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
  switch (config.engine) {
    case "sqlite":
      return (await import("./sqlite/connect.js")).connectSqlite(config.folder, access);
    case "postgres":
      // Node 20 has no `navigator`. `pg` then loads all of `fetch` to find out where it runs, which doubles its start.
      (globalThis as { navigator?: object }).navigator ??= { userAgent: "Node.js" };
      return (await import("./postgres/connect.js")).connectPostgres(config, access);
    case "mssql":
      return (await import("./mssql/connect.js")).connectMssql(config, access);
  }
}
