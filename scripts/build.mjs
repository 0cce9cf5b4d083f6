// Bundles src/ into dist/ and compiles it, so that a command starts by reading a few files and not hundreds.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { build } from "esbuild";
import { writeNotices } from "./notices.mjs";
import { compiledName, programName, scriptOf } from "./program.mjs";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");

const sources = readdirSync(join(root, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));

// Other code may read a record differently, so it must not trust the record digests that this build stores.
const sourceDigest = createHash("sha256").update(readFileSync(join(root, "package.json")));
for (const path of sources.toSorted()) sourceDigest.update(readFileSync(join(root, "src", path)));

// Threads and child processes are started by file name, so each `*-worker.ts` is an entry point of its own.
const workers = sources.filter((path) => path.endsWith("-worker.ts"));
const entries = [["gateway", "cli/main.ts"], ...workers.map((path) => [basename(path, ".ts"), path])];

// Nearly every command needs these, and loading them file by file takes a tenth of a second.
const BUNDLED = ["birpc", "commander", "p-limit", "sql-template-tag", "xxhash-wasm", "yaml", "zod"];
const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const common = {
  absWorkingDir: root,
  bundle: true,
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !BUNDLED.includes(name)),
  // Puts constants into the hot loops as numbers. Otherwise the bundler makes variables of them.
  minifySyntax: true,
  minifyWhitespace: true,
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
};

rmSync(dist, { recursive: true, force: true });

// One function, because V8 can keep the compiled code of a script but not of a module. Each `import()` stays lazy.
const starts = entries.map(
  ([name, path]) => `if (entry === "${name}") import(${JSON.stringify(join(root, "src", path))});`,
);
const { metafile } = await build({
  ...common,
  stdin: { contents: starts.join("\n"), resolveDir: root },
  outfile: join(dist, programName),
  format: "cjs",
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "entryUrl", SOURCE_DIGEST: JSON.stringify(sourceDigest.digest("hex")) },
  banner: { js: '(function (entry, require, entryUrl) { "use strict";' },
  footer: { js: "})" },
  metafile: true,
});
writeNotices(root, Object.keys(metafile.inputs), join(dist, "THIRD-PARTY-NOTICES.txt"));

// Every function now, and not at its first call. The code is only accepted under the flags that it is saved with.
setFlagsFromString("--no-lazy");
const script = scriptOf(pathToFileURL(`${dist}/`));
setFlagsFromString("--lazy");
writeFileSync(join(dist, compiledName), script.createCachedData());

for (const [name] of entries) {
  await build({
    ...common,
    entryPoints: ["scripts/start.mjs"],
    outfile: join(dist, `${name}.js`),
    define: { ENTRY: JSON.stringify(name) },
  });
}

// The library is ordinary modules, which a sender's own bundler can follow.
await build({
  ...common,
  entryPoints: ["src/index.ts"],
  outdir: dist,
  splitting: true,
  // Some packages are CommonJS, and require Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});

// The page reads its templates, styles and script from beside the built code.
for (const folder of ["views", "assets"])
  cpSync(join(root, "src/web", folder), join(dist, folder), { recursive: true });
