// The library, left to itself, holds all of a compressed message, and all that follows a fault in any.
import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { hasGpg, makePgpParties } from "../support/gpg.js";

const MIB = 2 ** 20;
// A child's maxRSS starts at the size of its parent, which here holds the files.
const PEAK = `process.on("exit", () => console.error(require("fs").readFileSync("/proc/self/status", "utf8")))`;

describe.skipIf(!hasGpg || process.platform !== "linux")("opening a PGP file", () => {
  const { makePgpHome, sealed } = makePgpParties();

  test("takes no more memory for a larger one, sound or damaged", { timeout: 600_000 }, async () => {
    const home = makePgpHome();
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(home.write("peak.cjs", PEAK))}` };
    async function check(file: Buffer) {
      const { json, stderr } = await home.start(["--json", "check", home.write("big.pgp", file)], { env }).done;
      return { code: json[0].problems[0].code, mib: Number(/VmHWM:\s*(\d+)/.exec(stderr)![1]) / 1024 };
    }
    const noise = (mib: number) => Buffer.alloc(mib * MIB, randomBytes(MIB).fill("noise", 0, 5));
    const small = await check(sealed(noise(40), { more: ["-z1"] }));
    const file = sealed(noise(160), { more: ["-z1"] });
    const large = await check(file);
    const damaged = await check(file.fill(0xff, 114, 140));
    // The noise is read as text only once it has been opened.
    expect([small.code, large.code, damaged.code]).toEqual(["encoding", "encoding", "hash-mismatch"]);
    expect(Math.max(large.mib, damaged.mib)).toBeLessThan(small.mib + 80);
  });
});
