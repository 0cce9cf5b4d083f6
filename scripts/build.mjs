// Bundles src/ into dist/, so that a command starts by reading a few files and not hundreds.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { writeNotices } from "./notices.mjs";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");

// Threads and child processes are started by file name, so each `*-worker.ts` is an entry point of its own.
const workers = readdirSync(join(root, "src"), { recursive: true }).filter((path) => path.endsWith("-worker.ts"));

// Nearly every command needs these, and loading them file by file takes a tenth of a second.
const BUNDLED = ["birpc", "commander", "sql-template-tag", "yaml", "zod"];
const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

rmSync(dist, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: [
    { in: "src/cli/main.ts", out: "gateway" },
    { in: "src/index.ts", out: "index" },
    ...workers.map((path) => ({ in: join("src", path), out: basename(path, ".ts") })),
  ],
  outdir: dist,
  bundle: true,
  splitting: true,
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !BUNDLED.includes(name)),
  // Some are CommonJS, and require Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  // Puts constants into the hot loops as numbers. Otherwise the bundler makes variables of them.
  minifySyntax: true,
  minifyWhitespace: true,
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
  metafile: true,
});
writeNotices(root, Object.keys(metafile.inputs), join(dist, "THIRD-PARTY-NOTICES.txt"));

// The page reads its templates, styles and script from beside the built code.
for (const folder of ["views", "assets"])
  cpSync(join(root, "src/web", folder), join(dist, folder), { recursive: true });
