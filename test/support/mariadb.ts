// A real MariaDB that runs a script and ends. In bootstrap mode it opens no port and no socket.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { inject } from "vitest";

const SERVER = "/usr/sbin/mariadbd";

export const hasMariaDb = existsSync(SERVER);
if (!hasMariaDb && process.env.CI === "true") throw new Error("MariaDB is not installed. See .ci/run.");

/** Each statement is one line. */
export function runMariaDb(statements: string[]): void {
  const data = mkdtempSync(join(inject("scratch"), "mariadb-"));
  const options = [`--datadir=${data}`, `--tmpdir=${data}`, `--user=${userInfo().username}`, "--skip-innodb"];
  const settings = ["--default-storage-engine=MyISAM", "--character-set-server=utf8mb4", "--skip-networking"];
  execFileSync(SERVER, ["--no-defaults", "--bootstrap", ...options, ...settings], {
    input: ["create database t", "use t", ...statements].map((statement) => `${statement};\n`).join(""),
    stdio: "pipe",
  });
}
