// Parsing is most of the time that hundreds of specs take, so `status` keeps what it has parsed. Loads never use it.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import about from "../../package.json" with { type: "json" };
import type { Specs } from "./entity-spec.js";
import { parseSpec } from "./entity/read-entity.js";
import type { WrittenSpec } from "./entity/schema.js";
import { readSpecs } from "./read-specs.js";
import type { Settings } from "./settings.js";
import { hideVariables } from "./yaml/environment.js";

/** By the spec's whole text. */
type Parsed = Map<string, WrittenSpec>;

/** Fewer specs than this are parsed in no time. */
const WORTH_KEEPING = 20;

/** The same result as `readSpecs`: all that depends on the settings, the environment or other files is done afresh. */
export function readSpecsRemembering(homeDir: string, settings: Settings): Specs {
  const path = join(homeDir, "data", "specs.cache");
  const build = `${about.version} ${statSync(new URL(import.meta.url)).mtimeMs}`;
  const known = recall(path, build);
  const used: Parsed = new Map();
  let isNews = false;
  const specs = readSpecs(homeDir, settings, (text, label) => {
    const value = known.get(text);
    const file: ReturnType<typeof parseSpec> = value
      ? { value, errorAt: (...fault) => parseSpec(text, label).errorAt(...fault) }
      : parseSpec(text, label);
    if (hideVariables(text) === text) {
      used.set(text, file.value);
      isNews ||= !value;
    }
    return file;
  });
  try {
    if (isNews && used.size >= WORTH_KEEPING) writeFileSync(path, serialize({ build, parsed: used }));
  } catch {
    // Whoever may only read the home gets the same answer, more slowly.
  }
  return specs;
}

/** A file that is missing, half written or from another build holds nothing. */
function recall(path: string, build: string): Parsed {
  try {
    const kept = deserialize(readFileSync(path)) as { build: string; parsed: Parsed };
    return kept.build === build ? kept.parsed : new Map();
  } catch {
    return new Map();
  }
}
