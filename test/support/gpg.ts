// GnuPG, as a sender and receiver of PGP files that shares no code with the gateway.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { CUSTOMER_SPEC, makeHome } from "./home.js";

export const hasGpg = spawnSync("gpg", ["--version"]).status === 0;
if (!hasGpg && process.env.CI === "true") throw new Error("GnuPG is not installed. See .ci/run.");

/** Call it at the top of a test file: the keyring and its agent go when the file ends. */
export function makeKeyring() {
  const dir = mkdtempSync(join(tmpdir(), "gateway-gpg-"));
  afterAll(() => {
    spawnSync("gpgconf", ["--homedir", dir, "--kill", "all"]);
    rmSync(dir, { recursive: true, force: true });
  });
  const common = ["--homedir", dir, "--batch", "--quiet", "--trust-model", "always", "--pinentry-mode", "loopback"];
  const gpg = (args: string[], input: string | Uint8Array = ""): Buffer =>
    execFileSync("gpg", [...common, ...args], { input, maxBuffer: 2 ** 28, stdio: "pipe" });

  /** A key for NAME@example.com that signs and encrypts. `at` is the day that it is made. Returns its fingerprint. */
  function makeKey(name: string, { passphrase = "", expires = "never", at = "", algorithm = "future-default" } = {}) {
    const when = at ? ["--faked-system-time", `${at.replaceAll("-", "")}T120000!`] : [];
    const make = ["--quick-generate-key", `${name}@example.com`, algorithm, "default", expires];
    return /KEY_CREATED \w (\w+)/.exec(
      String(gpg([...when, "--status-fd", "1", "--passphrase", passphrase, ...make])),
    )![1]!;
  }

  return {
    gpg,
    makeKey,
    publicKey: (...names: string[]) => gpg(["--armor", "--export", ...names.map((name) => `<${name}@example.com>`)]),
    privateKey: (name: string, passphrase = "") =>
      gpg(["--passphrase", passphrase, "--export-secret-keys", `<${name}@example.com>`]),
  };
}

/** Keys for `us`, `vendor` and `stranger`, and homes that hold the first two. Call it at the top of a test file. */
export function makePgpParties() {
  const keyring = makeKeyring();
  const { gpg, makeKey, privateKey, publicKey } = keyring;
  beforeAll(() => ["us", "vendor", "stranger"].forEach((name) => makeKey(name)));

  /** Null leaves out the encryption, or the signature. */
  function sealed(content: string | Uint8Array, { to = "us", by = "vendor", more = [] }: Sealing = {}): Buffer {
    const encrypt = to ? ["--encrypt", "-r", `<${to}@example.com>`] : [];
    return gpg([...encrypt, ...(by ? ["--sign", "-u", `<${by}@example.com>`] : []), ...more], content);
  }

  function makePgpHome(files: Record<string, string> = {}) {
    const settings = `settle: 0s\n${files["gateway.yaml"] ?? "pgp: { keys: [us] }"}`;
    const home = makeHome({ "spec/customer.yaml": CUSTOMER_SPEC, ...files, "gateway.yaml": settings });
    function store(name: string, key: Buffer): void {
      const { status, stderr } = home.gateway("creds", "set", name, "--file", home.write("key", key));
      if (status !== 0) throw new Error(stderr);
    }
    store("us", privateKey("us"));
    store("vendor", publicKey("vendor"));
    /** Puts the files in the inbox, and makes a pass. */
    function send(sent: Record<string, string | Uint8Array>) {
      for (const [name, content] of Object.entries(sent)) home.write(join("inbox", name), content);
      return home.gateway("run").json;
    }
    return { ...home, store, send };
  }
  return { ...keyring, sealed, makePgpHome };
}

interface Sealing {
  to?: string | null;
  by?: string | null;
  more?: string[];
}
