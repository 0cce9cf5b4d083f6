import { createHash, randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openContent } from "../../../src/format/bytes/content.js";
import { DEFAULT_LIMITS } from "../../../src/spec/limits.js";

const digestOf = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

test("files that share their read buffers keep their own bytes, and their heads until they are closed", async () => {
  const folder = mkdtempSync(join(tmpdir(), "gateway-content-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const open = async (size: number) => {
    const [path, bytes] = [join(folder, String(size)), randomBytes(size).fill("a", 0, 4)];
    writeFileSync(path, bytes);
    return { bytes, content: await openContent(path, DEFAULT_LIMITS, undefined, true) };
  };

  const heads = [];
  for (const sizes of [[900_000], [700_000, 12_000_000, 1_500_000]]) {
    const files = await Promise.all(sizes.map(open));
    for (const { bytes, content } of files) {
      const hash = createHash("sha256");
      for await (const chunk of content.from(0)) hash.update(chunk);
      expect(hash.digest("hex")).toBe(digestOf(bytes));
    }
    for (const { bytes, content } of files) {
      expect(content.head.equals(bytes.subarray(0, content.head.length))).toBe(true);
      heads.push(content.head.buffer);
      await content.close();
    }
  }
  expect(new Set(heads).size).toBe(heads.length - 1);
});
