// A folder, an SFTP server and a bucket, each as a sender would use it, and as gateway.yaml names it.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, onTestFinished } from "vitest";
import type { TestHome } from "./home.js";
import { hasSeaweed, startSeaweed, type Seaweed } from "./seaweedfs.js";
import { hasSshd, startSshd, type Sshd } from "./sshd.js";

export type StoreKind = "folder" | "sftp" | "s3";

/** An empty place, for one test. */
export interface Far {
  /** That of its server, if it has one. */
  port: number;
  /** The connection's settings, with the server at another port if one is given. */
  connection(port?: number): Record<string, string>;
  /** Stores the credential that those name. */
  giveLogin(home: TestHome): void;
  write(path: string, content: string | Buffer): Promise<void>;
  read(path: string): Promise<Buffer>;
  remove(path: string): Promise<void>;
  /** Every file, at any depth. */
  paths(): Promise<string[]>;
}

function onDisk(root: string) {
  mkdirSync(join(root, "out"), { recursive: true });
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return {
    root,
    async write(path: string, content: string | Buffer) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    },
    read: async (path: string) => readFileSync(join(root, path)),
    remove: async (path: string) => rmSync(join(root, path)),
    has: (path: string) => existsSync(join(root, path)),
    paths: async () =>
      readdirSync(root, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => relative(root, join(entry.parentPath, entry.name)))
        .sort(),
  };
}

function setLogin(home: TestHome, args: string[], input = ""): void {
  const { status, stderr } = home.exec(["creds", "set", ...args], { input });
  if (status !== 0) throw new Error(stderr);
}

export function inFolder() {
  const disk = onDisk(mkdtempSync(join(tmpdir(), "gateway-share-")));
  return { ...disk, port: 0, connection: () => ({ url: pathToFileURL(disk.root).href }), giveLogin() {} };
}

export function onSftp(sshd: Sshd) {
  const folder = randomUUID();
  return {
    ...onDisk(join(sshd.root, folder)),
    port: sshd.port,
    connection: (port = sshd.port) => ({
      url: `sftp://127.0.0.1:${port}/~/${folder}`,
      creds: "ssh",
      hostKey: sshd.hostKeys.ed25519,
    }),
    giveLogin: (home: TestHome) => setLogin(home, ["ssh", "--user", sshd.user, "--file", sshd.keyFile]),
  };
}

export function inBucket(s3: Seaweed): Far {
  const prefix = randomUUID();
  async function request(method: string, path: string, body?: string | Buffer, query = ""): Promise<Buffer> {
    const answer = await s3.request(method, path && `${prefix}/${path}`, body, query);
    if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status}`);
    return Buffer.from(await answer.arrayBuffer());
  }
  return {
    port: s3.port,
    connection: (port = s3.port) => ({
      url: `s3://${s3.bucket}/${prefix}`,
      creds: "s3",
      endpoint: `http://127.0.0.1:${port}`,
    }),
    giveLogin: (home) => setLogin(home, ["s3", "--user", s3.key.id], s3.key.secret),
    write: async (path, content) => void (await request("PUT", path, content)),
    read: (path) => request("GET", path),
    remove: async (path) => void (await request("DELETE", path)),
    async paths() {
      const listing = String(await request("GET", "", undefined, `?list-type=2&encoding-type=url&prefix=${prefix}/`));
      const keys = [...listing.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => key!.replaceAll("+", " "));
      return keys.map((key) => decodeURIComponent(key).slice(prefix.length + 1)).sort();
    },
  };
}

/** Call it at the top of a test file. Each server runs for as long as that file's tests do. */
export function useServers(): { sshd: Sshd; s3: Seaweed } {
  const servers = {} as { sshd: Sshd; s3: Seaweed };
  beforeAll(async () => {
    if (hasSshd) servers.sshd = await startSshd();
    if (hasSeaweed) servers.s3 = await startSeaweed();
  });
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())));
  return servers;
}

/** Runs a suite on each kind of store. `makeFar` is called inside a test. */
export function onEachStore(
  servers: ReturnType<typeof useServers>,
  suite: (makeFar: () => Far, kind: StoreKind) => void,
  kinds: StoreKind[] = ["folder", "sftp", "s3"],
): void {
  const all = {
    folder: { isThere: true, make: inFolder },
    sftp: { isThere: hasSshd, make: () => onSftp(servers.sshd) },
    s3: { isThere: hasSeaweed, make: () => inBucket(servers.s3) },
  };
  for (const kind of kinds) describe.skipIf(!all[kind].isThere)(kind, () => suite(all[kind].make, kind));
}

/** Writes gateway.yaml with one connection, `far`, and one inbox on it, `out`. */
export function connect(home: TestHome, connection: object, inbox: object = {}, more: object = {}): void {
  const inboxes = [{ connection: "far", path: "out", settle: "0s", ...inbox }];
  home.write("gateway.yaml", JSON.stringify({ connections: { far: connection }, inboxes, ...more }, null, 2));
}
