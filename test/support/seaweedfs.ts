// A real S3 service, SeaweedFS. Every one of its ports is on loopback, and it reports to nobody.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { freePort } from "./free-port.js";
import { until } from "./home.js";

const WEED = process.env.GATEWAY_TEST_SEAWEEDFS ?? join(homedir(), ".cache/gateway-seaweedfs/bin/weed");

export const hasSeaweed = existsSync(WEED);
if (!hasSeaweed && process.env.CI === "true") throw new Error("SeaweedFS is not installed. See .ci/run.");

export type Seaweed = Awaited<ReturnType<typeof startSeaweed>>;

const KEY = { id: "TESTKEYID", secret: "test/secret+of-the-bucket" };
const BUCKET = "lake";

/** The caller stops it. It has one bucket. */
export async function startSeaweed() {
  const folder = mkdtempSync(join(tmpdir(), "gateway-seaweedfs-"));
  const identity = { name: "tests", credentials: [{ accessKey: KEY.id, secretKey: KEY.secret }], actions: ["Admin"] };
  writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities: [identity] }));
  const names = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = new Set<number>();
  while (ports.size < names.length) ports.add(await freePort());
  const [port] = ports;
  const options = [
    ...["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false"],
    ...[...ports].map((each, at) => `-${names[at]}=${each}`),
    ...["-s3", "-s3.port.iceberg=0", `-s3.config=${folder}/s3.json`, `-dir=${folder}`],
    ...[`-s3.localSocket=${folder}/s3.sock`, `-filer.localSocket=${folder}/filer.sock`],
    ...["-master.electionTimeout=200ms", "-master.heartbeatInterval=50ms", "-master.peers=none"],
    ...["-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=1MiB"],
  ];
  // With no variables, it finds neither a proxy nor anybody's keys.
  const child = spawn(WEED, ["-logtostderr", "server", ...options], { cwd: folder, env: {}, stdio: "ignore" });
  const ended = once(child, "exit");
  const endpoint = `http://127.0.0.1:${port}`;
  const client = new AwsClient({ accessKeyId: KEY.id, secretAccessKey: KEY.secret, service: "s3", retries: 0 });

  /** As another user of the bucket would. */
  const request = (method: string, key: string, body?: string | Buffer, query = "") =>
    client.fetch(`${endpoint}/${BUCKET}/${key.split("/").map(encodeURIComponent).join("/")}${query}`, {
      method,
      body: body === undefined ? undefined : new Uint8Array(Buffer.from(body)),
    });
  async function stop(): Promise<void> {
    child.kill("SIGKILL");
    await ended;
    rmSync(folder, { recursive: true, force: true });
  }

  const isUp = async () => (await request("PUT", ""), (await request("PUT", "ready", "yes")).ok);
  await until(() => isUp().catch(() => false), 100_000).catch((error) => stop().then(() => Promise.reject(error)));
  return { port: port!, endpoint, bucket: BUCKET, key: KEY, request, stop };
}
