// The bundle and its compiled code, as the build writes them and `start.mjs` reads them.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

export const programName = "program.js";
export const compiledName = `program-${process.version}-${process.platform}-${process.arch}.bin`;

export function scriptOf(folder, cachedData) {
  const filename = fileURLToPath(new URL(programName, folder));
  return new Script(readFileSync(filename, "utf8"), { filename, cachedData });
}
