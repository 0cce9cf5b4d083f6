// Files that GnuPG made, opened without a home.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pgpFormIn, packetAt } from "../../src/pgp/framing.js";
import { isWhole } from "../../src/pgp/is-whole.js";
import { armoured, readPgpKeys } from "../../src/pgp/keys.js";
import { openPgp, type Keyring } from "../../src/pgp/open.js";
import { PgpRefusal } from "../../src/pgp/refusal.js";
import { hasGpg, makeKeyring } from "../support/gpg.js";

const RUNS = 25;
const ENCRYPT = ["--encrypt", "-r", "us@"];
const SIGN = ["--sign", "-u", "vendor@"];
const WAYS: Record<string, string[]> = {
  encrypted: ENCRYPT,
  "encrypted, not compressed": [...ENCRYPT, "-z0"],
  "encrypted for a hidden key": ["--encrypt", "-R", "us@"],
  "encrypted with AES-128 and ZIP": [...ENCRYPT, "--cipher-algo", "aes128", "--compress-algo", "zip"],
  signed: SIGN,
  "signed, not compressed": [...SIGN, "-z0"],
  "signed, with bzip2": [...SIGN, "--compress-algo", "bzip2"],
  both: [...ENCRYPT, ...SIGN],
  "both, with bzip2": [...ENCRYPT, ...SIGN, "--compress-algo", "bzip2"],
  "both, armoured": [...ENCRYPT, ...SIGN, "--armor", "--comment", "a: b"],
  "clear-signed": ["--clearsign", "-u", "vendor@"],
};

describe.skipIf(!hasGpg)("a file from GnuPG", () => {
  const { gpg, makeKey, privateKey, publicKey } = makeKeyring();
  const dir = mkdtempSync(join(tmpdir(), "gateway-test-"));
  const [input, output] = [join(dir, "in"), join(dir, "out")];
  const content = Array.from({ length: 3000 }, (_, at) => `-${at},${Math.sin(at)}\n`).join("");
  let keyring: Keyring;
  let vendor: string;
  beforeAll(async () => {
    makeKey("us");
    vendor = makeKey("vendor");
    keyring = { decrypting: [armoured(await readPgpKeys(privateKey("us")))], verifying: [String(publicKey("vendor"))] };
  });
  afterAll(() => rmSync(dir, { recursive: true }));

  /** The content and its signers, or why there is none. */
  async function open(file: Buffer, mostBytes = Infinity) {
    writeFileSync(input, file);
    const form = pgpFormIn(file);
    if (!form) return "not PGP";
    return openPgp({ input, form, output, keyring, mostBytes }).then(
      ({ signatures }) => ({ content: readFileSync(output, "utf8"), signers: signatures.map(({ signer }) => signer) }),
      (error) => (error instanceof PgpRefusal ? error.kind : Promise.reject(error)),
    );
  }

  function looksWhole(file: Buffer) {
    writeFileSync(input, file);
    return isWhole(input, pgpFormIn(file) ?? "binary", Infinity);
  }

  describe.each(Object.entries(WAYS))("%s", (way, args) => {
    const isSigned = args.includes("vendor@");

    test("opens to its content, and not with a second message after it", async () => {
      const file = gpg(args, content);
      // Nothing but a slow unpacking could tell where that one ends.
      expect(await looksWhole(file)).toBe(way !== "signed, with bzip2");
      expect(await open(file)).toEqual({ content, signers: isSigned ? [vendor] : [] });
      for (const second of [file, gpg(SIGN, "1,2\n")])
        expect(await open(Buffer.concat([file, second]))).toBe("damaged");
    });

    test("gives no other content for a changed byte, and none when it is cut", async () => {
      const file = gpg(args, content);
      const places = fc.oneof(
        fc.nat(file.length - 3),
        fc.nat(200),
        fc.integer({ min: file.length - 200, max: file.length - 3 }),
      );
      const property = fc.asyncProperty(places, fc.integer({ min: 1, max: 255 }), async (at, mask) => {
        const altered = Buffer.from(file);
        altered[at]! ^= mask;
        const found = await open(altered);
        // A change to a part that says nothing, such as a comment, is harmless. One to a key's id hides the signer.
        if (typeof found !== "string" && (!isSigned || found.signers[0] || args.includes("us@")))
          expect(found.content).toBe(content);
        expect(await open(file.subarray(0, at))).toBeTypeOf("string");
        expect(await looksWhole(file.subarray(0, at))).toBe(false);
      });
      await fc.assert(property, { seed: 23, numRuns: RUNS, endOnFailure: true });
    });
  });

  test("is refused whatever its first packet is garbled into", async () => {
    const file = gpg([...ENCRYPT, ...SIGN, "-z0"], content);
    // The session key's packet, the next one's header and version, and a block and two bytes of prefix come first.
    const { start, length } = packetAt(file, 0)!;
    const at = packetAt(file, start + length)!.start + 1 + 18;
    const garbled = Array.from({ length: 63 }, async (_, index) => {
      const altered = Buffer.from(file);
      altered[at]! ^= 2 * (index + 1);
      writeFileSync(`${input}${index}`, altered);
      const paths = { input: `${input}${index}`, output: `${output}${index}` };
      return openPgp({ ...paths, form: "binary", keyring, mostBytes: Infinity }).catch((error) => error.kind);
    });
    expect(new Set(await Promise.all(garbled))).toEqual(new Set(["damaged"]));
  });

  test("is refused with its reason", async () => {
    for (const flag of ["-r", "-R"]) expect(await open(gpg(["--encrypt", flag, "vendor@"], content))).toBe("no-key");
    expect(await open(gpg(["--symmetric", "--passphrase", "x", "--s2k-count", "65536"], content))).toBe("password");
    expect(await open(gpg([...ENCRYPT, "--rfc2440", "--cipher-algo", "3des"], content))).toBe("no-integrity");
    expect(await open(gpg(["--detach-sign", "--armor", "-u", "vendor@"], content))).toBe("not-a-message");
    expect(await open(gpg(ENCRYPT, content), content.length - 1)).toBe("too-large");
  });
});

test("records that start with any two bytes are not taken for PGP", () => {
  const rests = ["03c1d4c5404040f1f2", "0202701050c", "0000000c", "0401000c", "0300010c", "0100"];
  for (const rest of rests.map((hex) => Buffer.alloc(600, hex.padEnd(hex.length + (hex.length % 2), "0"), "hex")))
    for (let first = 0x8000; first <= 0xffff; first++)
      if (pgpFormIn(Buffer.concat([Buffer.from([first >> 8, first & 255]), rest]))) expect.fail(first.toString(16));
  expect(pgpFormIn(Buffer.from("ID,NOTE\n1,-----BEGIN PGP MESSAGE-----\n"))).toBeNull();
});
