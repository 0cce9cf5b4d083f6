// Host keys, keys and passwords, the proxy, and what `doctor` says of them.
import { appendFileSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { setSecret } from "../jobs/support.js";
import { PARTS, rows } from "../support/delivery-specs.js";
import { CUSTOMER_SPEC, makeHome, stamped, statuses, until, type TestHome } from "../support/home.js";
import { startLine } from "../support/line.js";
import { startPlainSftp } from "../support/plain-sftp.js";
import { hasSeaweed } from "../support/seaweedfs.js";
import { hasSquid, startSquid } from "../support/squid.js";
import { hasSshd, makeSshKey } from "../support/sshd.js";
import { connect, inBucket, onEachStore, onSftp, useServers } from "../support/stores.js";

const servers = useServers();
const customers = (day: number, lines = ["1|Ada"]) => stamped("CUSTOMER", `2009070${day}`, ["ID|NAME", ...lines]);
const says = (status: number, text: string) => ({ status, stderr: expect.stringContaining(text) });
const REFUSED = says(3, "was refused and will not be tried again");

const findings = async (home: TestHome) =>
  Object.fromEntries(
    (await home.call("doctor")).json.map(({ check, status, message }) => [check, `${status}: ${message}`]),
  );

describe.skipIf(!hasSshd)("OpenSSH", () => {
  async function setUp() {
    const [far, home] = [onSftp(servers.sshd), makeHome()];
    await far.write("out/a.txt", customers(1));
    far.giveLogin(home);
    const start = servers.sshd.log().length;
    return { far, home, log: () => servers.sshd.log().slice(start) };
  }

  test("with no host key, or a wrong one, no login is sent and the fingerprint is given", async () => {
    const { far, home, log } = await setUp();
    const { ed25519, ecdsa } = servers.sshd.hostKeys;
    connect(home, { ...far.connection(), hostKey: undefined });
    expect(home.gateway("run")).toMatchObject({ ...says(2, `put hostKey: "${ed25519}" in connections.far`), json: [] });
    connect(home, { ...far.connection(), hostKey: makeSshKey(home.path("other")) }, { receipts: "receipts" });
    const shown = `The server shows ${ed25519} (ssh-ed25519) and ${ecdsa} (ecdsa-sha2-nistp256).`;
    expect(home.gateway("run")).toMatchObject({ ...says(3, shown), json: [] });
    expect(home.gateway("status")).toMatchObject(says(3, shown));
    const found = await findings(home);
    expect([found["connection far"], found["inbox far:out"]]).toEqual([expect.stringContaining(shown), undefined]);
    expect([log().includes(servers.sshd.user), home.gateway("files").json]).toEqual([false, []]);

    connect(home, { ...far.connection(), hostKey: [makeSshKey(home.path("next")), ecdsa] });
    expect(home.gateway("status").status).toBe(0);
    expect(statuses(home.gateway("run"))).toEqual({ "a.txt": "loaded" });
    expect(log()).toContain(`Accepted publickey for ${servers.sshd.user}`);
  });

  test("a key that is refused is offered once, whoever needs it, until creds test lifts that", async () => {
    const { far, home, log } = await setUp();
    const { user, keyFile } = servers.sshd;
    makeSshKey(home.path("key"), "ecdsa", "a passphrase");
    home.exec(["creds", "set", "ssh", "--user", user, "--file", home.path("key")], { input: "a passphrase\n" });
    const inboxes = ["out", "."].map((path) => ({ connection: "far", path }));
    connect(home, far.connection(), {}, { inboxes });
    for (const command of ["run", "run", "status"]) expect(home.gateway(command)).toMatchObject(REFUSED);
    expect((await findings(home))["connection far"]).toContain("gateway creds test ssh");
    expect(log().match(/Failed publickey/g)).toHaveLength(1);

    appendFileSync(`${keyFile}.pub`, readFileSync(home.path("key.pub")));
    expect(home.gateway("creds", "test", "ssh").json).toMatchObject([{ result: "accepted" }]);
    expect(statuses(home.gateway("run"))).toEqual({ "a.txt": "loaded" });
  });

  test("a password is not sent to a server that takes only keys", async () => {
    const { far, home } = await setUp();
    setSecret(home, "ssh", servers.sshd.user, "a password");
    connect(home, far.connection());
    expect(home.gateway("run")).toMatchObject(says(2, "gateway creds set ssh --file KEY"));
    expect(home.gateway("creds", "list").json).toMatchObject([{ status: "ok" }]);
  });

  test("doctor names a folder that is missing, and one that cannot be written to", async () => {
    const { far, home } = await setUp();
    connect(home, far.connection(), { path: "typo", receipts: "out/a.txt/receipts", then: { move: "done" } });
    expect(await findings(home)).toMatchObject({
      "connection far": "ok: It answers.",
      "inbox far:typo": expect.stringMatching(/^failed: .*correct the inbox's path/),
      "folder far:out/a.txt/receipts": expect.stringMatching(/^failed: .*Let the gateway write there/),
      "folder far:done": "ok: It can be written to.",
    });
    expect(await far.paths()).toEqual(["out/a.txt"]);
  });
});

describe("another SFTP server", () => {
  test.each([[["password", "keyboard-interactive"]], [["keyboard-interactive"]]] as const)(
    "that takes %j is sent a wrong password once, and its short reads leave no holes",
    async (ways) => {
      const [server, home] = [await startPlainSftp("right one", [...ways]), makeHome()];
      const lines = Array.from({ length: 30_000 }, (_, at) => `${at}|Name number ${at}`);
      server.files.set("out/a.txt", Buffer.from(customers(1, lines)));
      connect(home, server.connection, { receipts: "receipts", then: { move: "done" } });
      setSecret(home, "far", "gateway", "wrong one");
      expect([await home.call("run"), await home.call("run")]).toMatchObject([REFUSED, REFUSED]);
      expect(server.passwords).toEqual(["wrong one"]);

      setSecret(home, "far", "gateway", "right one");
      expect((await home.call("run")).json).toMatchObject([{ status: "loaded", counts: { received: 30_000 } }]);
      // Its rename replaces no file, and both of these names are taken by now.
      server.files.set("out/a.txt", Buffer.from(customers(2, lines)));
      expect(await home.call("run")).toMatchObject({ status: 0, json: [{ status: "loaded" }] });
      expect([...server.files.keys()].sort()).toEqual(["done/a.txt", "receipts/a.txt.receipt.json"]);
      expect(JSON.parse(String(server.files.get("receipts/a.txt.receipt.json")))).toMatchObject({ date: "2009-07-02" });
    },
  );

  test("that hands each file out only once loses none, even one that must wait", async () => {
    const [server, home] = [await startPlainSftp("right one", ["password"]), makeHome({ "spec/p.yaml": PARTS })];
    connect(home, server.connection, { path: "mailbox" });
    setSecret(home, "far", "gateway", "right one");
    server.files.set("mailbox/item-20261201-1of2.csv", Buffer.from(rows("1,a")));
    const waiting = { json: [{ status: "arriving" }] };
    expect([await home.call("run"), await home.call("run"), server.files.size]).toMatchObject([waiting, waiting, 0]);
    server.files.set("mailbox/item-20261201-2of2.csv", Buffer.from(rows("2,b")));
    connect(home, server.connection, { path: "mailbox", stall: "0s" });
    expect((await home.call("run")).json).toMatchObject([{ status: "loaded", counts: { received: 2 } }]);
    expect([(await home.call("run")).json, home.list("data/remote")]).toEqual([[], []]);
  });

  test("cannot steer a copy out of its folder by a file's name", async () => {
    const [server, home] = [await startPlainSftp("right one", ["password"]), makeHome()];
    for (const name of ["a/../../../../spec/b.yaml", "a\\b.txt", "good.txt"])
      server.files.set(`out/${name}`, Buffer.from(customers(1)));
    connect(home, server.connection);
    setSecret(home, "far", "gateway", "right one");
    const result = await home.call("run");
    expect([result.stderr.match(/No file here can have its name/g)?.length, statuses(result)]).toEqual([
      2,
      { "good.txt": "loaded" },
    ]);
    expect(home.list("spec")).toEqual(["spec/customer.yaml"]);
  });
});

describe.skipIf(!hasSeaweed)("S3", () => {
  test.each([
    ["secret", "SignatureDoesNotMatch"],
    ["id", "InvalidAccessKeyId"],
  ])("a key with a wrong %s is sent once", async (wrong, code) => {
    const [far, home] = [inBucket(servers.s3), makeHome()];
    const line = await startLine(far.port);
    const key = { ...servers.s3.key, [wrong]: "mistyped" };
    await far.write("out/a.txt", customers(1));
    connect(
      home,
      far.connection(line.port),
      {},
      { inboxes: ["out", "in"].map((path) => ({ connection: "far", path })) },
    );
    setSecret(home, "s3", key.id, key.secret);
    expect([await home.call("run"), await home.call("run")]).toMatchObject([says(3, code), REFUSED]);
    expect(line.calls).toBe(1);
    far.giveLogin(home);
    expect((await home.call("creds", "test", "s3")).json).toMatchObject([{ result: "accepted" }]);
    expect(statuses(await home.call("run"))).toEqual({ "a.txt": "loaded" });
  });

  test("a missing bucket, or no creds, is said plainly, and the environment's keys are not used", async () => {
    const [far, home] = [inBucket(servers.s3), makeHome()];
    far.giveLogin(home);
    connect(home, { ...far.connection(), url: "s3://no-such-bucket" });
    expect(home.gateway("run")).toMatchObject(says(3, "Check the bucket's name"));
    connect(home, { ...far.connection(), creds: undefined });
    const env = { AWS_ACCESS_KEY_ID: servers.s3.key.id, AWS_SECRET_ACCESS_KEY: servers.s3.key.secret };
    expect(home.exec(["run"], { env })).toMatchObject(says(3, "The connection has no creds."));
  });
});

onEachStore(
  servers,
  (makeFar, kind) => {
    test.skipIf(!hasSquid)("goes through the proxy, whose refusal is not blamed on the store's login", async () => {
      const [far, home] = [makeFar(), makeHome({ "spec/c.yaml": CUSTOMER_SPEC })];
      const squid = await startSquid("gateway", "right one", { plain: far.port, tls: far.port });
      const inbox = { then: { move: "done" }, receipts: "receipts" };
      const through = (proxy: object) =>
        connect(home, far.connection(), inbox, { proxy: { url: squid.url, ...proxy } });
      await far.write("out/a.txt", customers(1));
      far.giveLogin(home);
      through({});
      expect(home.gateway("run")).toMatchObject(says(3, "add creds: proxy to the proxy setting"));
      through({ creds: "proxy" });
      setSecret(home, "proxy", "gateway", "wrong one");
      expect([home.gateway("run"), home.gateway("run")]).toMatchObject([says(3, '"proxy" was refused'), REFUSED]);
      await until(() => squid.log().length >= 2);
      expect(squid.log().map((line) => line.slice(0, 3))).toEqual(["407", "407"]);

      // A relay for NTLM needs its connection to stay open, after a CONNECT or a HEAD too.
      const line = await startLine(Number(new URL(squid.url).port));
      line.fail = (piece) => piece.includes("connection: close") && "cut";
      through({ creds: "proxy", url: `http://127.0.0.1:${line.port}` });
      setSecret(home, "proxy", "gateway", "right one");
      expect(await home.call("run")).toMatchObject({ status: 0, json: [{ status: "loaded" }] });
      expect(await far.paths()).toEqual(["done/a.txt", "receipts/a.txt.receipt.json"]);
      await until(() => squid.log().some((line) => line.startsWith(kind === "sftp" ? "200 CONNECT" : "200 PUT")));

      setSecret(home, "proxy", "gateway", "wrong one");
      through({ creds: "proxy", noProxy: [`127.0.0.1:${far.port}`] });
      expect(home.gateway("run").status).toBe(0);
    });
  },
  ["sftp", "s3"],
);
