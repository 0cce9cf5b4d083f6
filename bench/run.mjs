// npm run bench -- [PART…] [--rows N] [--runs N] [--postgres URL] [--mssql URL] [--only TEXT].
// docs/performance.md has the method.
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { backlog, check, commands } from "./commands.mjs";
import { deliveries } from "./deliveries.mjs";
import { downloads } from "./downloads.mjs";
import { formats } from "./formats.mjs";
import { move } from "./move.mjs";
import { duckdb, postgres, shapes, sqlite } from "./races.mjs";
import { series } from "./series.mjs";
import { servers } from "./servers.mjs";
import { sftp } from "./sftp.mjs";
import { delta, history, lookups, scale } from "./sizes.mjs";
import { unusual } from "./unusual/cost.mjs";
import { values } from "./values.mjs";

const PARTS = {
  series,
  sqlite,
  duckdb,
  shapes,
  formats,
  values,
  postgres,
  servers,
  check,
  lookups,
  unusual,
  commands,
  downloads,
  sftp,
  backlog,
  deliveries,
  delta,
  history,
  scale,
  move,
};

const text = (fallback) => ({ type: "string", default: fallback });
const { values: given, positionals } = parseArgs({
  allowPositionals: true,
  options: { rows: text("1000000"), runs: text("3"), postgres: text(), mssql: text(), only: text("") },
});
const unknown = positionals.find((name) => !(name in PARTS));
if (unknown) throw new Error(`There is no benchmark "${unknown}". There are: ${Object.keys(PARTS).join(", ")}.`);

console.log(`Node ${process.versions.node} on ${availableParallelism()} cores of ${cpus()[0].model}`);
const options = { ...given, rows: Number(given.rows), runs: Number(given.runs) };
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[name](options);
