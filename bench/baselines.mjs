// The hand-written way: the database's own bulk loader into a scratch table, then set-based history SQL in one
// durable transaction. It checks nothing, and converts no date or number.
import { join } from "node:path";
import { timed } from "./measure.mjs";

const SQLITE_TYPES = { integer: "integer", decimal: "real", text: "text", date: "text" };
const POSTGRES_TYPES = { integer: "bigint", decimal: "numeric(18,2)", text: "text", date: "date" };

export const columnsOf = (shape, types = POSTGRES_TYPES) =>
  shape.columns.map(({ name, type }) => `${name} ${types[type]}`).join(", ");

const opening = (date) => `insert into history select *, '${date}', null from scratch s`;

function history({ key, columns }, date, isFirst, same) {
  const opened = opening(date);
  if (isFirst) return `${opened}; create unique index current_key on history (${key}) where valid_to is null;`;
  const compare = (names, other, how) => names.map((name) => `s.${name} ${how} ${other}.${name}`).join(" and ");
  const values = columns.map(({ name }) => name).filter((name) => !key.includes(name));
  return `
    update history set valid_to = '${date}' where valid_to is null and not exists
      (select 1 from scratch s where ${compare(key, "history", "=")} and ${compare(values, "history", same)});
    ${opened} where not exists (select 1 from history h where ${compare(key, "h", "=")} and h.valid_to is null);`;
}

export function sqliteBaseline(folder, shape) {
  const columns = columnsOf(shape, SQLITE_TYPES);
  const shell = (input) => timed("sqlite3", ["-bail", join(folder, "baseline.db")], { input });
  const encoding = shape.settings?.encoding;
  const source = (path) =>
    shape.gzip ? `|gzip -dc < ${path}` : encoding ? `|iconv -f ${encoding} -t utf-8 ${path}` : path;
  return {
    load: ({ path, date }, isFirst) =>
      shell(`
pragma journal_mode = wal; pragma synchronous = full; pragma cache_size = -262144; pragma temp_store = memory;
attach '${join(folder, "scratch.db")}' as imp;
pragma imp.journal_mode = off; pragma imp.synchronous = off; pragma imp.cache_size = -262144;
drop table if exists imp.scratch; create table imp.scratch (${columns});
create table if not exists history (${columns}, valid_from text, valid_to text);
.mode csv
.separator "${shape.delimiter}"
.import --skip 2 --schema imp '${source(path)}' scratch
${isFirst ? "" : `create index imp.scratch_key on scratch (${shape.key});`}
begin; ${history(shape, date, isFirst, "is")} commit;`),
    versions: () => Number(shell("select count(*) from history").stdout),
  };
}

export function duckdbBaseline(folder, shape) {
  const typed = shape.columns.map(({ name, type }) => `'${name}': '${POSTGRES_TYPES[type]}'`);
  const form = `skip = 2, header = false, auto_detect = false, delim = '${shape.delimiter}', quote = '"', escape = '"'`;
  const shell = (input) => timed("duckdb", ["-bail", "-csv", "-noheader", join(folder, "baseline.duckdb")], { input });
  return {
    load: ({ path, date }, isFirst) =>
      shell(`
create temp table scratch as from read_csv('${path}', ${form}, columns = {${typed}});
create table if not exists history (${columnsOf(shape)}, valid_from date, valid_to date);
begin; ${isFirst ? opening(date) : history(shape, date, false, "is not distinct from")}; commit;`),
    versions: () => Number(shell("select count(*) from history;").stdout),
  };
}

export const psql = (url, input) => timed("psql", ["-qAtX", "-v", "ON_ERROR_STOP=1", url], { input });

export function freshDatabase(serverUrl, name) {
  psql(serverUrl, `drop database if exists ${name}; create database ${name};`);
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}

export function postgresBaseline(url, shape) {
  return {
    load: ({ path, date }, isFirst) =>
      psql(
        url,
        `
set work_mem = '256MB'; set maintenance_work_mem = '256MB'; set temp_buffers = '256MB';
create temp table scratch (${columnsOf(shape)});
create table if not exists history (${columnsOf(shape)}, valid_from date, valid_to date);
\\copy scratch from program 'tail -n +3 "${path}"' with (format csv, delimiter '${shape.delimiter}')
analyze scratch;
begin; ${history(shape, date, isFirst, "is not distinct from")} commit; analyze history;`,
      ),
    versions: () => Number(psql(url, "select count(*) from history").stdout),
  };
}
