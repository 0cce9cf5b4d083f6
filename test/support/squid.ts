// A real Squid with basic authentication. It listens on loopback, and reaches only the loopback ports that it is given.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "./free-port.js";
import { until } from "./home.js";

const SQUID = "/usr/sbin/squid";
const PASSWORD_CHECKER = "/usr/lib/squid/basic_ncsa_auth";

export const hasSquid = [SQUID, PASSWORD_CHECKER, "/usr/bin/htpasswd"].every((path) => existsSync(path));
if (!hasSquid && process.env.CI === "true") throw new Error("Squid or htpasswd is not installed. See .ci/run.");

/** Like a stock one, it opens tunnels only to the TLS port. Call it inside a test. */
export async function startSquid(user: string, password: string, ports: { plain: number; tls: number }) {
  const folder = mkdtempSync(join(tmpdir(), "gateway-squid-"));
  const path = (name: string) => join(folder, name);
  const read = (name: string) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : "");
  // Started by root, Squid changes to a user of its own.
  chmodSync(folder, 0o777);
  const port = await freePort();
  writeFileSync(path("hosts"), "127.0.0.1 localhost\n");
  writeFileSync(
    path("squid.conf"),
    `http_port 127.0.0.1:${port}
    visible_hostname localhost
    hosts_file ${path("hosts")}
    dns_nameservers 127.0.0.1
    pinger_enable off
    cache deny all
    pid_filename none
    netdb_filename none
    cache_log ${path("cache.log")}
    logformat brief %>Hs %rm %ru
    access_log stdio:${path("access.log")} brief
    auth_param basic program ${PASSWORD_CHECKER} ${path("passwords")}
    auth_param basic children 1
    acl loopback dstdomain -n localhost 127.0.0.1
    acl test_ports port ${ports.plain} ${ports.tls}
    acl tls_port port ${ports.tls}
    acl signed_in proxy_auth REQUIRED
    http_access deny !loopback
    http_access deny !test_ports
    http_access deny CONNECT !tls_port
    http_access allow signed_in
    http_access deny all\n`,
  );

  let stop = async () => {};
  /** Squid remembers a password that it has accepted, so a new one needs a restart. */
  async function startWith(newPassword: string): Promise<void> {
    await stop();
    execFileSync("htpasswd", ["-ci", path("passwords"), user], { input: newPassword, stdio: "pipe" });
    rmSync(path("cache.log"), { force: true });
    const child = spawn(SQUID, ["-N", "-n", `gateway${port}`, "-f", path("squid.conf")], { stdio: "ignore" });
    const ended = once(child, "exit");
    stop = async () => void (child.kill("SIGKILL"), await ended);
    await until(() => child.exitCode !== null || read("cache.log").includes("Accepting HTTP"));
    if (child.exitCode !== null) throw new Error(`Squid did not start: ${read("cache.log")}`);
  }
  onTestFinished(async () => {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  });
  await startWith(password);

  return {
    url: `http://127.0.0.1:${port}`,
    changePassword: startWith,
    /** `STATUS METHOD URL` for each request so far. */
    log: () => read("access.log").split("\n").slice(0, -1),
  };
}
