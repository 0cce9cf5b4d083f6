// A file from a real OpenSSH on loopback, by `gateway run` and by OpenSSH's own `sftp`.
// The file belongs to no feed, so the run ends once it is safe on the disk, and the time is that of its arrival alone.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { GATEWAY, inMegabytes, inScratch, inSeconds, median, table, timed } from "./measure.mjs";

const MEGABYTES = 1000;

async function startSshd(path) {
  for (const key of ["host", "user"]) execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", path(key)]);
  const free = createServer().listen(0, "127.0.0.1");
  await once(free, "listening");
  const { port } = free.address();
  await once(free.close(), "close");
  const settings = [`ListenAddress 127.0.0.1:${port}`, `HostKey ${path("host")}`, "PidFile none", "StrictModes no"];
  settings.push(`AuthorizedKeysFile ${path("user.pub")}`, "UsePAM no", "Subsystem sftp internal-sftp");
  writeFileSync(path("config"), settings.join("\n"));
  writeFileSync(path("known"), `[127.0.0.1]:${port} ${readFileSync(path("host.pub"))}`);
  const child = spawn("/usr/sbin/sshd", ["-D", "-e", "-f", path("config")]);
  await once(child.stderr, "data");
  const hostKey = String(execFileSync("ssh-keygen", ["-l", "-f", path("host.pub")])).split(" ")[1];
  return { child, port, hostKey };
}

export const sftp = ({ runs }) =>
  inScratch(async (folder) => {
    const path = (...parts) => join(folder, ...parts);
    mkdirSync(path("out"));
    const lines = randomBytes(750_000)
      .toString("base64")
      .replace(/(.{99})./g, "$1\n");
    for (let written = 0; written < MEGABYTES; written++) appendFileSync(path("out/big.txt"), lines);
    utimesSync(path("out/big.txt"), 0, 0);
    const { child, port, hostKey } = await startSshd(path);

    /** GNU time counts the children too, and `sftp` does its work in one. */
    function measured(command, options) {
      const { seconds } = timed("/usr/bin/time", ["-q", "-o", path("time"), "-f", "%U %S %M", ...command], options);
      const [user, system, kilobytes] = readFileSync(path("time"), "utf8").split(" ").map(Number);
      return { seconds, processorSeconds: user + system, megabytes: kilobytes / 1024 };
    }
    function bySftp() {
      const options = ["-F", "none", "-i", path("user"), "-o", `UserKnownHostsFile=${path("known")}`, "-P", `${port}`];
      const result = measured(["sftp", ...options, `127.0.0.1:${path("out/big.txt")}`, path("copy")]);
      rmSync(path("copy"));
      return result;
    }
    function byGateway() {
      const env = { ...process.env, GATEWAY_HOME: path("home"), GATEWAY_KEY_FILE: path("key") };
      const connections = { far: { url: `sftp://127.0.0.1:${port}`, creds: "far", hostKey } };
      const inboxes = [{ connection: "far", path: path("out"), settle: "0s", stall: "0s" }];
      mkdirSync(path("home/spec"), { recursive: true });
      writeFileSync(path("home/gateway.yaml"), JSON.stringify({ connections, inboxes }));
      const login = ["creds", "set", "far", "--user", userInfo().username, "--file", path("user")];
      timed(process.execPath, [GATEWAY, ...login], { env });
      const result = measured([process.execPath, GATEWAY, "run"], { env, status: 1 });
      execFileSync("cmp", [path("out/big.txt"), path("home/quarantine/1-big.txt")]);
      rmSync(path("home"), { recursive: true });
      return result;
    }

    try {
      const pairs = Array.from({ length: runs }, () => ({ sftp: bySftp(), gateway: byGateway() }));
      const row = table("1 GB by SFTP", ["by", "time", "processor", "memory"]);
      for (const name of ["sftp", "gateway"]) {
        const of = (figure) => median(pairs.map((pair) => pair[name][figure]));
        row(name, inSeconds(of("seconds")), inSeconds(of("processorSeconds")), inMegabytes(of("megabytes")));
      }
    } finally {
      child.kill();
    }
  });
