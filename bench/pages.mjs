// node bench/pages.mjs [--files N] [--megabytes N] [--runs N]
// Times every page with many files on record, a large one in quarantine and a load running. Fails past 200 ms.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { availableParallelism, loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import Sqlite from "better-sqlite3";
import { dateOf, idsUpTo, writeExtract } from "./extracts.mjs";
import { GATEWAY, inScratch, makeHome, median, table } from "./measure.mjs";
import { specOf } from "./shapes.mjs";

const LIMIT_MS = 200;
const SITES = Array.from({ length: 156 }, (_, at) => `S${String(at + 1).padStart(3, "0")}`);
const ROW_BYTES = 270;
const PASSWORD = "only for this benchmark";

const text = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({ options: { files: text("100000"), megabytes: text("1024"), runs: text("10") } });
const [files, megabytes, runs] = [values.files, values.megabytes, values.runs].map(Number);
const days = Math.ceil(files / SITES.length);
const rows = Math.ceil((megabytes * 2 ** 20) / ROW_BYTES);

const shapeOf = (born) => ({
  delimiter: "|",
  key: ["ID"],
  columns: [
    { name: "ID", type: "integer", cell: (id) => id },
    { name: "NOTE", type: "text", cell: (id, random, version) => `${version} ${random} `.padEnd(256, "x") },
    { name: "DOB", type: "date", cell: () => born },
  ],
});
const [GOOD, BAD] = [shapeOf("1980-02-29"), shapeOf("PUBLIC")];

/** One site's file loads for real, and its records are copied for every other site and day. */
function copyRecords(dir) {
  const copy = (file, name, changed) => {
    const db = new Sqlite(join(dir, "data", file));
    const columns = db.pragma(`table_info(${name})`).map((column) => changed[column.name] ?? `t."${column.name}"`);
    db.prepare(
      `WITH RECURSIVE days (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM days WHERE n + 1 < ${days}),
       copies AS (SELECT n * ${SITES.length} + key + 1 AS id, value AS site, date('${dateOf(0)}', n || ' days') AS day
         FROM days, json_each(?))
       INSERT INTO ${name} SELECT ${columns} FROM copies AS c, ${name} AS t WHERE t.id = 1 AND c.id > 1 ORDER BY c.id`,
    ).run(JSON.stringify(SITES));
    db.close();
  };
  const [key, name] = ["printf('%036d', c.id)", "'sales-' || site || '-' || day || '.txt'"];
  const common = { id: "c.id", source: "site", date: "day" };
  copy("control.db", "files", { ...common, key, name, loadId: "c.id" });
  copy("ods.db", "gateway_loads", { ...common, file_key: key, file: name, date_from: "day" });
}

async function prepare(folder) {
  const specs = [{ entity: "SALES", sources: SITES, due: "07:00" }, { entity: "BAD" }, { entity: "BIG" }];
  const home = makeHome(
    join(folder, "home"),
    specs.map((settings) => specOf(GOOD, settings)),
  );
  writeFileSync(join(home.dir, "gateway.yaml"), "web: { port: 0 }\n");
  mkdirSync(join(home.dir, "spec/jobs"));
  writeFileSync(
    join(home.dir, "spec/jobs/j.yaml"),
    'job: J\nsteps: [{ sql: { connection: target, sql: "select 1" } }]\n',
  );
  home.call(["users", "add", "ops"], { input: PASSWORD });

  const drop = async (entity, day, shape, count) => {
    const path = await writeExtract(join(folder, "next"), {
      entity,
      day,
      shape,
      ids: idsUpTo(count),
      versionOf: () => day,
    });
    renameSync(path, join(home.dir, "inbox", `${entity}-${day}.txt`));
  };
  await drop(`SALES@${SITES[0]}`, 0, GOOD, 10);
  home.call(["run"]);
  home.call(["jobs", "run", "J"]);
  copyRecords(home.dir);
  await drop("BAD", 0, BAD, rows);
  const bad = JSON.parse(home.call(["run", "--json"], { status: 1 }).stdout);
  assert.equal(bad.status, "quarantined");
  return { home, drop, badId: bad.id };
}

async function signIn(child) {
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  while (!/page is at/.test(log)) {
    assert.equal(child.exitCode, null, log);
    await sleep(50);
  }
  const [, url] = /page is at (\S+)\/"/.exec(log);
  const body = new URLSearchParams({ username: "ops", password: PASSWORD });
  const { headers } = await fetch(`${url}/sign-in`, {
    method: "POST",
    body,
    headers: { connection: "close" },
    redirect: "manual",
  });
  const cookie = headers.get("set-cookie").split(";")[0];
  return async (path) => {
    const start = performance.now();
    const response = await fetch(url + path, { headers: { cookie, connection: "close" }, redirect: "manual" });
    const text = await response.text();
    assert.equal(response.status, 200, path);
    return { text, ms: performance.now() - start };
  };
}

await inScratch(async (folder) => {
  const { home, drop, badId } = await prepare(folder);
  const child = spawn(process.execPath, [GATEWAY, "--home", home.dir, "serve"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  try {
    const get = await signIn(child);
    const metric = async (name) => Number(new RegExp(`^${name} (.+)`, "m").exec((await get("/metrics")).text)[1]);
    let day = 0;
    async function keepLoading() {
      if (await metric("gateway_loads_running")) return;
      await drop("BIG", day++, GOOD, rows);
      while (!(await metric("gateway_loads_running"))) await sleep(100);
    }

    const paths = [
      ...[
        "/",
        `/?to=${dateOf(20)}`,
        "/quarantine",
        "/quarantine?q=PUBLIC",
        `/files/${badId}`,
        `/files/${badId}/report`,
      ],
      ...[
        "/loads",
        "/loads?before=100",
        "/loads?feed=BAD",
        "/loads?feed=SALES",
        "/loads?q=nothing",
        "/files/1",
        "/feeds/SALES",
      ],
      ...["/feeds/SALES@S001", "/history?feed=SALES@S001&key=1", "/history?feed=SALES&key=1", "/jobs", "/runs/1"],
      ...["/alerts", "/decisions", "/access", "/healthz", "/metrics"],
    ];
    const print = table(
      `Pages with ${days * SITES.length} files on record, ${megabytes} MB in quarantine and a load running`,
      ["page", "median", "slowest", "CPU of the page's process"],
    );
    const inMs = (ms) => `${Math.round(ms)} ms`;
    for (const path of paths) {
      await keepLoading();
      const before = await metric("process_cpu_seconds_total");
      const times = [];
      for (let run = 0; run < runs; run++) times.push((await get(path)).ms);
      const cpuMs = (1000 * ((await metric("process_cpu_seconds_total")) - before)) / (runs + 1);
      print(path, inMs(median(times)), inMs(Math.max(...times)), inMs(cpuMs));
      if (Math.max(...times) > LIMIT_MS) process.exitCode = 1;
    }
    console.log(`\nLoad average ${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores.`);
  } finally {
    if (child.kill()) await once(child, "close");
  }
});
