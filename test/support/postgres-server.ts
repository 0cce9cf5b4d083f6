// A real PostgreSQL of the tests' own, on loopback. `postgres` needs no password, and every other role does.
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { freePort } from "./free-port.js";

export interface PostgresServer {
  /** Of the `postgres` database, as the superuser. */
  url: string;
  /** As in a power cut: nothing is tidied, and the next start recovers. */
  stop(): void;
  start(): void;
  log(): string;
  /** Stops it and deletes its files. */
  remove(): void;
}

const DEBIAN = "/usr/lib/postgresql";
const programs = [
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : []).reverse(),
  ...(process.env.PATH ?? "").split(delimiter),
].find((folder) => ["initdb", "initdb.exe"].some((name) => existsSync(join(folder, name))));

export const hasPostgres = programs !== undefined;

/** PostgreSQL refuses to run as root. */
function owner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: id("-u"), gid: id("-g") };
}

/** With `tls`, it offers that certificate, and still takes plain connections. */
export async function startPostgres(tls?: { key: string; cert: string }): Promise<PostgresServer> {
  const account = owner();
  const folder = mkdtempSync(join(tmpdir(), "gateway-postgres-"));
  const own = (path: string) => account && chownSync(path, account.uid, account.gid);
  const run = (program: string, ...args: string[]) =>
    void execFileSync(join(programs!, program), ["-D", folder, ...args], { ...account, cwd: tmpdir(), stdio: "pipe" });

  own(folder);
  run("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=postgres", "--auth=trust");
  const port = await freePort();
  const settings = [`port = ${port}`, "listen_addresses = '127.0.0.1'", "unix_socket_directories = ''", "fsync = off"];
  for (const [name, text] of Object.entries(tls ? { "server.key": tls.key, "server.crt": tls.cert } : {})) {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    own(join(folder, name));
  }
  appendFileSync(join(folder, "postgresql.conf"), [...settings, `ssl = ${tls ? "on" : "off"}`, ""].join("\n"));
  writeFileSync(join(folder, "pg_hba.conf"), "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n");

  const start = () => run("pg_ctl", "start", "--wait", "--log", join(folder, "server.log"));
  const stop = () => run("pg_ctl", "stop", "--wait", "--mode=immediate");
  start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    stop,
    log: () => readFileSync(join(folder, "server.log"), "utf8"),
    remove() {
      if (existsSync(join(folder, "postmaster.pid"))) stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
