// A real OpenSSH server on loopback, which serves only SFTP, to the user who runs the tests.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { freePort } from "./free-port.js";
import { until } from "./home.js";

const SSHD = "/usr/sbin/sshd";

export const hasSshd = existsSync(SSHD);
if (!hasSshd && process.env.CI === "true") throw new Error("OpenSSH's server is not installed. See .ci/run.");

export type Sshd = Awaited<ReturnType<typeof startSshd>>;

export function makeSshKey(path: string, type = "ed25519", passphrase = ""): string {
  execFileSync("ssh-keygen", ["-q", "-t", type, "-N", passphrase, "-f", path]);
  return execFileSync("ssh-keygen", ["-l", "-f", `${path}.pub`], { encoding: "utf8" }).split(" ")[1]!;
}

/** The caller stops it. A login starts in `root`. */
export async function startSshd() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "gateway-sshd-")));
  const path = (name: string) => join(folder, name);
  const hostKeys = { ed25519: makeSshKey(path("ed25519")), ecdsa: makeSshKey(path("ecdsa"), "ecdsa") };
  makeSshKey(path("user"));
  mkdirSync(path("root"));
  // Started by root, it needs this folder, which its service would make.
  if (process.getuid!() === 0) mkdirSync("/run/sshd", { recursive: true });
  const port = await freePort();
  writeFileSync(
    path("config"),
    `ListenAddress 127.0.0.1:${port}
    HostKey ${path("ed25519")}
    HostKey ${path("ecdsa")}
    AuthorizedKeysFile ${path("user.pub")}
    PidFile none
    StrictModes no
    UsePAM no
    UseDNS no
    PasswordAuthentication no
    KbdInteractiveAuthentication no
    DisableForwarding yes
    LogLevel VERBOSE
    Subsystem sftp internal-sftp
    ForceCommand internal-sftp -d ${path("root")}\n`,
  );
  const child = spawn(SSHD, ["-D", "-f", path("config"), "-E", path("log")], { stdio: "ignore" });
  const ended = once(child, "exit");
  const log = () => (existsSync(path("log")) ? readFileSync(path("log"), "utf8") : "");
  await until(() => child.exitCode !== null || log().includes("Server listening"));
  if (child.exitCode !== null) throw new Error(`sshd did not start: ${log()}`);

  return {
    port,
    hostKeys,
    log,
    root: path("root"),
    user: userInfo().username,
    keyFile: path("user"),
    async stop() {
      child.kill("SIGKILL");
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
