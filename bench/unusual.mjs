// node bench/unusual.mjs [--seed N] [--real FOLDER] [--only TEXT] [--list], after a build.
// How often an honest file is called unusual, and how often a damaged one is not. docs/unusual.md has the method.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { GATEWAY, inScratch, makeHome, table } from "./measure.mjs";
import { KINDS, plantedFiles } from "./unusual/damage.mjs";
import { madeUpSeries, randomFrom } from "./unusual/made-up.mjs";
import { realSeries } from "./unusual/real.mjs";

const LOADS_BEFORE_DAMAGE = 20;
const ROUNDS_OF_DAMAGE = 15;
/** The older checks that already catch some of what is planted. */
const FINDING_CODES = ["unusual", "mass-delete", "repeat-body"];

const { values: options } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    real: { type: "string" },
    only: { type: "string", default: "" },
    list: { type: "boolean" },
  },
});

function specOf({ mode, key, columns, settings = "" }) {
  const lines = Object.entries(columns).map(
    ([name, type]) => `  ${name}: ${type === "decimal" ? '{ type: decimal, scale: 3, decimalMark: "." }' : type}\n`,
  );
  return `entity: FEED\nmode: ${mode}\nkey: [${key}]\ncalendar: any\ndue: never\n${settings}columns:\n${lines.join("")}`;
}

function writeExtract(path, { columns }, { date, sequence }, rows) {
  const names = Object.keys(columns);
  const quoted = (cell) => (/["|]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const lines = [names, ...rows.map((row) => names.map((name) => quoted(String(row[name]))))];
  const body = lines.map((cells) => `${cells.join("|")}\n`).join("");
  const hash = createHash("sha256").update(body).digest("hex");
  writeFileSync(path, `FEED|${date}${sequence ? `#${sequence}` : ""}|${rows.length}|${hash}\n${body}`);
  return path;
}

/** Loads a series in order. Now and then, damaged copies of its next file are first checked against the target. */
function trySeries(series, dir, random) {
  makeHome(dir, [specOf(series)]);
  function gateway(...words) {
    const run = spawnSync(process.execPath, [GATEWAY, "--home", dir, "--json", ...words], { maxBuffer: 2 ** 30 });
    assert.ok(run.status === 0 || run.status === 1, String(run.stderr));
    return String(run.stdout).split("\n").filter(Boolean).map(JSON.parse);
  }
  const [honest, planted] = [[], []];

  function load(from, to) {
    for (let at = from; at < to; at++)
      writeExtract(join(dir, "inbox", `${at}.txt`), series, series.files[at], series.files[at].rows);
    for (let files = gateway("run"); files.length > 0;) {
      const stopped = files.find(({ status }) => status === "quarantined");
      honest.push(...files.filter((file) => file === stopped || (file.status === "loaded" && !isKnown(file))));
      files = stopped ? gateway("approve", String(stopped.id), "--reason", "It is honest.") : [];
    }
  }
  const isKnown = ({ id }) => honest.some((file) => file.id === id);

  const { length } = series.files;
  const places = Array.from(
    { length: ROUNDS_OF_DAMAGE },
    () => LOADS_BEFORE_DAMAGE + random.below(length - LOADS_BEFORE_DAMAGE),
  );
  let loaded = 0;
  for (const place of length > LOADS_BEFORE_DAMAGE ? [...new Set(places)].sort((a, b) => a - b) : []) {
    load(loaded, (loaded = place));
    const copies = plantedFiles(series, series.files[place], series.files[place - 1], random);
    const paths = copies.map(({ rows }, at) => writeExtract(join(dir, `${at}.txt`), series, series.files[place], rows));
    const checked = paths.length > 0 ? gateway("check", "--against-target", ...paths) : [];
    for (const [at, { kind, names }] of copies.entries()) {
      const { problems, date } = checked[at];
      assert.ok(
        problems.every(({ code }) => FINDING_CODES.includes(code)),
        JSON.stringify(problems[0]),
      );
      const found = problems.filter(({ column }) => names.includes(column));
      planted.push({ kind, names, date, isFound: found.length > 0, isStopped: found.some(({ level }) => !level) });
    }
  }
  load(loaded, length);
  assert.equal(honest.length, length);
  return { honest, planted };
}

const unusualIn = ({ problems }) => problems.filter(({ code }) => code === "unusual");
const isStopped = (file) => unusualIn(file).some(({ level }) => !level);
const share = (items, test) =>
  items.length > 0 ? `${((100 * items.filter(test).length) / items.length).toFixed(1)}%` : "";

function figuresOf({ honest, planted }) {
  const warned = (file) => unusualIn(file).length > 0 && !isStopped(file);
  const found = share(planted, ({ isFound }) => isFound);
  return [honest.length, honest.filter(isStopped).length, share(honest, warned), planted.length, found];
}

const all = { honest: [], planted: [] };
const bySeries = table("By series", ["series", "loads", "quarantined", "warned", "planted", "found"]);
const seed = Number(options.seed);
for (const source of [options.real ? realSeries(options.real) : [], madeUpSeries(seed)]) {
  for (const series of source) {
    if (!series.name.includes(options.only)) continue;
    const { honest, planted } = await inScratch((dir) =>
      trySeries(series, dir, randomFrom(seed + series.files.length)),
    );
    bySeries(series.name, ...figuresOf({ honest, planted }));
    all.honest.push(...honest);
    all.planted.push(...planted);
    if (!options.list) continue;
    for (const file of honest)
      for (const { level, message } of unusualIn(file)) console.log(`  ${level ?? "stop"} ${file.date}: ${message}`);
    for (const { kind, names, date, isFound } of planted) if (!isFound) console.log(`  miss ${date}: ${kind} ${names}`);
  }
}
bySeries("all", ...figuresOf(all));

const byKind = table("By kind of damage", ["damage", "planted", "found", "quarantined"]);
for (const kind of KINDS) {
  const planted = all.planted.filter((each) => each.kind === kind);
  byKind(
    kind,
    planted.length,
    share(planted, ({ isFound }) => isFound),
    share(planted, ({ isStopped }) => isStopped),
  );
}
