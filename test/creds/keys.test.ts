import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { credentialOf, withCredential } from "../../src/creds/store.js";
import { openHome } from "../../src/home/home.js";
import { hasGpg, makeKeyring } from "../support/gpg.js";
import { makeHome } from "../support/home.js";

const hasKeygen = !spawnSync("ssh-keygen", ["-l", "-f", "none"]).error;
if (!hasKeygen && process.env.CI === "true") throw new Error("OpenSSH is not installed. See .ci/run.");

function setUp() {
  const files = makeHome();
  vi.stubEnv("GATEWAY_KEY_FILE", files.env.GATEWAY_KEY_FILE!);
  onTestFinished(() => void vi.unstubAllEnvs());
  const set = (name: string, file: string, input = "", ...more: string[]) =>
    files.exec(["--json", "creds", "set", name, "--file", file, ...more], { input });
  return { files, set, home: openHome(files.dir) };
}

test.skipIf(!hasKeygen)("an SSH key is stored with its passphrase, and is never sent as a password", async () => {
  const { files, set, home } = setUp();
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-a", "1", "-N", "open up", "-f", files.path("id")]);
  const fingerprint = String(execFileSync("ssh-keygen", ["-l", "-f", files.path("id.pub")])).split(" ")[1];

  expect(set("vendor", "id.pub").stderr).toContain("Give the private one");
  expect(set("vendor", "id").stderr).toContain("id has a passphrase");
  expect(set("vendor", "id", "wrong")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("does not open id"),
  });
  expect(files.gateway("creds", "list").json).toEqual([]);

  expect(set("vendor", "id", "open up\n", "--user", "etl").json).toMatchObject([
    { kind: "ssh-key", user: "etl", fingerprints: [fingerprint] },
  ]);
  expect(await withCredential(home, "vendor", async (login) => login, { takesSshKey: true })).toMatchObject({
    user: "etl",
    sshKey: { privateKey: readFileSync(files.path("id"), "utf8"), passphrase: "open up" },
  });
  const login = vi.fn();
  await expect(withCredential(home, "vendor", login)).rejects.toThrow("is an SSH key, and a password");
  expect(login).not.toHaveBeenCalled();
  expect(() => credentialOf(home, "vendor")).toThrow("is an SSH key");
  expect(files.gateway("creds", "test", "vendor").json).toMatchObject([{ result: "unused" }]);

  // Without --file, the advice would put a password in the key's place.
  vi.stubEnv("GATEWAY_KEY_FILE", files.path("lost"));
  await expect(withCredential(home, "vendor", login, { takesSshKey: true })).rejects.toThrow(
    "or run: gateway creds set vendor --file KEY",
  );
});

describe.skipIf(!hasGpg)("a PGP key", () => {
  const { makeKey, privateKey, publicKey } = makeKeyring();

  test("is stored private or public, binary or armoured, with the day that it expires", () => {
    const { files, set } = setUp();
    const ours = makeKey("ours", { passphrase: "open up" });
    const old = makeKey("old", { at: "2020-01-01", expires: "10d" });
    files.write("ours.gpg", privateKey("ours", "open up"));
    files.write("old.asc", publicKey("old"));
    files.write("both.asc", Buffer.concat([publicKey("old"), publicKey("ours")]));

    expect(set("ours", "ours.gpg", "wrong").stderr).toContain("does not open ours.gpg");
    expect(set("ours", "ours.gpg", "open up").json).toMatchObject([
      { kind: "pgp-private", fingerprints: [ours], status: "ok", expires: null },
    ]);
    expect(set("old", "old.asc").json).toMatchObject([
      { kind: "pgp-public", status: "expired", expires: "2020-01-11" },
    ]);
    expect(set("both", "both.asc").json).toMatchObject([{ fingerprints: [old, ours], status: "ok" }]);

    files.gateway("run");
    expect(files.gateway("alerts").json).toMatchObject([
      { kind: "credential-expires", text: expect.stringContaining("gateway creds set old --file KEY") },
    ]);
    const checks = files.gateway("doctor").json.filter(({ check }) => check.startsWith("credential"));
    expect(checks.map(({ status }) => status)).toEqual(["ok", "warning", "ok"]);
  });

  test("that is too weak, or is no key, is refused with the reason", () => {
    const { files, set } = setUp();
    makeKey("weak", { algorithm: "rsa1024" });
    files.write("weak.asc", publicKey("weak"));
    files.write("empty", "");
    expect(set("weak", "weak.asc").stderr).toMatch(/cannot be used: .*too weak/);
    for (const file of ["spec/customer.yaml", "empty", "missing", "spec"]) expect(set("x", file).status).toBe(2);
  });
});
