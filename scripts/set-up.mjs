// What `npm start` and `npm test` need in a fresh clone: the packages, then a build.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  execSync("npm ci --include=dev", { cwd: root, stdio: "inherit" });
}
await import("./build.mjs");
