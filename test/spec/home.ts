import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { EntitySpec, Specs } from "../../src/spec/entity-spec.js";
import { readSpecs } from "../../src/spec/read-specs.js";
import { readSettings } from "../../src/spec/settings.js";

/** A folder with these files, which goes when the test ends. */
export function homeWith(files: Record<string, string | Uint8Array>): string {
  const home = mkdtempSync(join(tmpdir(), "gateway-spec-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), content);
  }
  return home;
}

/** Reads a home whose spec/ holds these files. */
export function specsOf(files: Record<string, string>): Specs {
  const home = homeWith(Object.fromEntries(Object.entries(files).map(([name, text]) => [`spec/${name}`, text])));
  return readSpecs(home, readSettings(home));
}

export function specOf(text: string): EntitySpec {
  const { entities, broken } = specsOf({ "a.yaml": text });
  expect(broken).toEqual([]);
  return [...entities.values()][0]!;
}
