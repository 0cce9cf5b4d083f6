// Loaded into the real command with `node --import`. It kills the process just before one of its lasting steps:
// a rename, copy, link, write or removal of a file, or a commit to a SQLite database.
//   KILL_AT=7         the seventh step
//   KILL_AT=ods.db    the first step whose description holds this text
//   LIST_STEPS=FILE   no kill; each step's description is added to FILE
//   EVERY_WRITE=1     each statement that writes to SQLite or PostgreSQL is a step too
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import Sqlite from "better-sqlite3";

const { KILL_AT, LIST_STEPS, EVERY_WRITE } = process.env;
const list = LIST_STEPS && fs.openSync(LIST_STEPS, "a");
let steps = 0;

function step(description) {
  if (list) fs.writeSync(list, `${description}\n`);
  const isDue = /^\d+$/.test(KILL_AT) ? ++steps === Number(KILL_AT) : KILL_AT && description.includes(KILL_AT);
  if (isDue) process.kill(process.pid, "SIGKILL");
}

function watch(owner, name, describe) {
  const original = owner[name];
  owner[name] = function (...args) {
    const description = describe.apply(this, args);
    if (description) step(description);
    return original.apply(this, args);
  };
}

for (const name of ["rename", "copyFile", "link", "writeFile", "rm"]) {
  watch(fs, `${name}Sync`, (path) => `${name} ${path}`);
  watch(fs.promises, name, (path) => `${name} ${path}`);
}
syncBuiltinESMExports();

const WRITES = /^\s*(insert|update|delete|create|drop|alter|copy|truncate|commit)/i;
const writeTo = (name, sql) => EVERY_WRITE && WRITES.test(sql) && `${WRITES.exec(sql)[1].toLowerCase()} ${name}`;
const commitTo = (db, sql) => (/^commit/i.test(sql) ? `commit ${db.name}` : writeTo(db.name, sql));
watch(Sqlite.prototype, "exec", function (sql) {
  return commitTo(this, sql);
});
watch(Object.getPrototypeOf(new Sqlite(":memory:").prepare("select 1")), "run", function () {
  return commitTo(this.database, this.source);
});
if (EVERY_WRITE) {
  const { Client } = (await import("pg")).default;
  watch(Client.prototype, "query", (query) => writeTo("postgres", query.text ?? query));
}
