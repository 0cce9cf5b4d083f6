// Times a job's extract from PostgreSQL, and its peak memory, beside psql's \copy of the same rows.
// Usage: node bench/extract.mjs postgres://user@host/database [ROWS]
// It makes a table of its own in that database, and drops it.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [url, count = "5000000"] = process.argv.slice(2);
if (!url || !/^\d+$/.test(count)) {
  console.error("Usage: node bench/extract.mjs postgres://user@host/database [ROWS]");
  process.exit(2);
}

const gateway = join(import.meta.dirname, "../dist/gateway.js");
const home = mkdtempSync(join(tmpdir(), "gateway-bench-"));
const table = `gateway_bench_${process.pid}`;
const psql = (command) => execFileSync("psql", ["-Xq", "-v", "ON_ERROR_STOP=1", "-c", command, url], { cwd: home });
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;

function timed(work) {
  const start = performance.now();
  const result = work();
  return { result, seconds: ((performance.now() - start) / 1000).toFixed(1) };
}

try {
  psql(`create unlogged table ${table} as select n as id, 'Name ' || n as name, left(md5(n::text), 12) as code,
    date '1950-01-01' + n % 20000 as born, (n % 1000000 / 100.0)::numeric(12, 2) as balance, n % 2 = 0 as active,
    timestamp '2026-01-01' + n * interval '1 second' as changed from generate_series(1, ${count}) n`);
  psql(`vacuum freeze ${table}`);
  mkdirSync(join(home, "spec/jobs"), { recursive: true });
  writeFileSync(join(home, "gateway.yaml"), 'connections: { source: { url: "${SOURCE_URL}" } }\n');
  const step = `extract: { connection: source, sql: select * from ${table}, entity: BENCH, to: extract.txt }`;
  writeFileSync(join(home, "spec/jobs/bench.yaml"), `job: BENCH\nsteps:\n  - ${step}\n`);
  const noteUsage = `process.on("exit", () => require("fs").writeFileSync("usage.json", JSON.stringify(process.resourceUsage())))`;
  writeFileSync(join(home, "usage.cjs"), noteUsage);

  const copy = timed(() => psql(`\\copy ${table} to 'copy.txt' with (format csv, delimiter '|', header)`));
  const job = timed(() =>
    execFileSync(process.execPath, ["--require", join(home, "usage.cjs"), gateway, "--json", "jobs", "run", "BENCH"], {
      cwd: home,
      env: { ...process.env, GATEWAY_HOME: home, SOURCE_URL: url },
    }),
  );
  const { rows } = JSON.parse(job.result);
  if (rows !== Number(count)) throw new Error(`The extract has ${rows} rows, not ${count}.`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(join(home, "usage.json"), "utf8"));
  const sizeOf = (name) => megabytes(statSync(join(home, name)).size);
  console.table({
    "psql \\copy": { rows, file: sizeOf("copy.txt"), seconds: copy.seconds },
    "gateway extract": {
      ...{ rows, file: sizeOf("extract.txt"), seconds: job.seconds },
      "CPU seconds": ((userCPUTime + systemCPUTime) / 1e6).toFixed(1),
      "peak memory": megabytes(maxRSS * 1024),
    },
  });
} finally {
  psql(`drop table if exists ${table}`);
  rmSync(home, { recursive: true });
}
