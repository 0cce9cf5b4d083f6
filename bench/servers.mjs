// The gateway's own processor time for a load into SQL Server, beside that for PostgreSQL.
import { promisify } from "node:util";
import { join } from "node:path";
import { Connection, Request } from "tedious";
import { freshDatabase } from "./baselines.mjs";
import { writeSnapshots } from "./extracts.mjs";
import { inScratch, inSeconds, makeHome, median, table, times } from "./measure.mjs";
import { PLAIN, specOf } from "./shapes.mjs";

const DATABASE = "bench_gateway";

/** For a server on this machine, which is reached without TLS. */
async function freshSqlServer(serverUrl) {
  const url = new URL(serverUrl);
  const login = { userName: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
  const connection = new Connection({
    server: url.hostname,
    options: { port: Number(url.port || 1433), encrypt: false, requestTimeout: 0 },
    authentication: { type: "default", options: login },
  });
  const run = promisify((text, done) => connection.execSqlBatch(new Request(text, done)));
  await promisify((done) => connection.connect(done))();
  try {
    await run(`drop database if exists ${DATABASE}`);
    await run(`create database ${DATABASE}`);
  } finally {
    connection.close();
  }
  return Object.assign(url, { pathname: DATABASE }).href;
}

export async function servers({ rows, runs, postgres, mssql }) {
  if (!postgres || !mssql) return console.log("\nSQL Server is left out: give --postgres URL and --mssql URL.");
  const count = Math.round(rows / 5);
  const row = table(`Processor time for ${count.toLocaleString("en")} rows`, [
    "load",
    "PostgreSQL",
    "SQL Server",
    "ratio",
  ]);
  await inScratch(async (folder) => {
    const days = await writeSnapshots(folder, { shape: PLAIN, rows: count });
    const loadInto = (url, name) => {
      const home = makeHome(join(folder, name), [specOf(PLAIN)], url);
      return days.map((day) => home.load(day).processorSeconds);
    };
    const taken = [[], []];
    for (let run = 0; run < runs; run++) {
      taken[0].push(loadInto(freshDatabase(postgres, DATABASE), `postgres-${run}`));
      taken[1].push(loadInto(await freshSqlServer(mssql), `mssql-${run}`));
    }
    for (const [day, name] of ["first", "daily"].entries()) {
      const [onPostgres, onSqlServer] = taken.map((loads) => median(loads.map((seconds) => seconds[day])));
      row(name, inSeconds(onPostgres), inSeconds(onSqlServer), times(onSqlServer / onPostgres));
    }
  });
}
