// A home whose operations are called in the test's own process, which is many times quicker than starting commands.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { raw } from "sql-template-tag";
import { connect } from "../../src/db/connect.js";
import type { Area } from "../../src/db/database.js";
import type { FileView } from "../../src/operations/file-view.js";
import { listFiles } from "../../src/operations/files.js";
import { openHome } from "../../src/operations/home.js";
import { jsonLines, query } from "../../src/operations/query.js";
import { decide, type RepairListener, type Verdict } from "../../src/operations/repairs/decisions.js";
import { skip } from "../../src/operations/repairs/skips.js";
import { preview, repair, type Repair } from "../../src/operations/repairs/previewed.js";
import { load, run, type Fault } from "../../src/operations/run.js";
import { makeHome, stamped } from "../support/home.js";
import type { FreshTarget, Target } from "../support/targets.js";

export const BY = { who: "tester", reason: "a test" };

export const day = (n: number) => `2009-07-${String(n).padStart(2, "0")}`;

/** A file's name, feed, day or dates, and lines. */
export type Sent = [name: string, feed: string, date: number | string, lines: string[]];

export const textOf = ([, feed, date, lines]: Sent) =>
  stamped(feed, typeof date === "number" ? day(date) : date, lines);

export const FX = `entity: FX
mode: snapshot
key: [CURRENCY]
id: FX_ID
due: never
columns:
  CURRENCY: text
  RATE: { type: decimal, scale: 4 }
`;

export const BOOKING = `entity: BOOKING
mode: append
key: [ID]
due: never
columns:
  ID: integer
  CURRENCY: text
  AMOUNT: { type: decimal, scale: 2 }
lookups:
  fx: { entity: FX, on: { CURRENCY: CURRENCY } }
derive:
  LOCAL: { type: decimal, scale: 2, from: "round(AMOUNT * fx.RATE, 2)" }
`;

export const rates = (n: number, ...rows: string[]): Sent => [
  `fx${n}`,
  "FX",
  n,
  ["CURRENCY|RATE", ...(rows.length > 0 ? rows : [`EUR|4.${n}`, "USD|3"])],
];
export const bookings = (n: number, currency = "EUR"): Sent => [
  `b${n}`,
  "BOOKING",
  n,
  ["ID|CURRENCY|AMOUNT", `${n}|${currency}|100`],
];
export const named = (name: string, [, ...rest]: Sent): Sent => [name, ...rest];
export const days = (count: number, ...files: ((n: number) => Sent)[]) =>
  Array.from({ length: count }, (_, i) => files.map((file) => file(i + 1))).flat();

export type Rig = Awaited<ReturnType<typeof makeRig>>;

export async function makeRig(target: Target, specs: Record<string, string>, shared?: FreshTarget) {
  const home = makeHome(Object.fromEntries(Object.entries(specs).map(([name, text]) => [`spec/${name}.yaml`, text])));
  const database = shared ?? (await target.fresh(home.dir));
  home.write("gateway.yaml", database.yaml);
  const open = () => openHome(home.dir);

  /** Each file's status by its name, the notes, and the faults' messages. */
  async function told(work: (listener: RepairListener) => Promise<Fault[]>) {
    const views: FileView[] = [];
    const notes: string[] = [];
    const faults = await work({ onFile: (file) => views.push(file), onNote: (note) => notes.push(note) });
    const files = Object.fromEntries(views.map(({ file, status }) => [file, status]));
    return { files, views, notes: notes.join("\n"), faults: faults.map(({ message }) => message).join("\n") };
  }

  async function rows(statement: string): Promise<any[]> {
    const all = [];
    for await (const batch of query(open(), statement))
      all.push(
        ...jsonLines(batch)
          .split("\n")
          .filter(Boolean)
          .map((row) => JSON.parse(row)),
      );
    return all;
  }

  const views = () => [...listFiles(open())].flat();
  const idOf = (name: string) => views().findLast(({ file }) => file === name)!.id!;

  return {
    ...home,
    database,
    open,
    rows,
    idOf,
    statuses: () => Object.fromEntries(views().map(({ file, status }) => [file, status])),
    archived: (name: string) => home.path(home.list("archive").find((path) => path.endsWith(`-${name}`))!),
    send: (...files: Sent[]) =>
      told((listener) =>
        load(
          open(),
          files.map((file) => home.write(`../sent/${file[0]}`, textOf(file))),
          listener,
        ),
      ),
    run: () => told((listener) => run(open(), listener)),
    decide: (verdict: Verdict, ...names: string[]) =>
      told((listener) =>
        decide(open(), verdict, names.length ? { ids: names.map(idOf) } : { all: true }, BY, listener),
      ),
    skip: (feed: string | null, dates: string) => told((listener) => skip(open(), feed, dates, BY, listener)),
    preview: (request: Repair) => preview(open(), request),
    repair: (request: Repair, token?: string) => told((listener) => repair(open(), request, BY, listener, token)),
    replace: (name: string) => told((listener) => repair(open(), { action: "replace", id: idOf(name) }, BY, listener)),
    rewind: (feed: string, n: number | string) =>
      told((listener) =>
        repair(open(), { action: "rewind", feed, date: typeof n === "number" ? day(n) : n }, BY, listener),
      ),
    rebuild: (entity: string) => told((listener) => repair(open(), { action: "rebuild", entity }, BY, listener)),

    /** Changes the target behind the gateway's back. */
    async byHand(area: Area, ...statements: string[]) {
      const db = await connect(database.config, area);
      for (const statement of statements)
        await db.execute(raw(target.name === "sqlite" ? statement.replaceAll(`${area}.`, "") : statement));
      await db.close();
    },

    /** The rows of these tables, the loads in force and their rejects, without what differs between equal histories. */
    async state(...tables: string[]) {
      const ledger = `select entity, source, "date", inserted, updated, unchanged, deleted, rejected, current_rows
        from ods.gateway_loads where status = 'loaded'`;
      const state: Record<string, string[]> = {};
      for (const table of [...tables, "loads", "rejects"]) {
        const statement = { loads: ledger, rejects: `select "line", code from ods.gateway_rejects` }[table];
        state[table] = (await rows(statement ?? `select * from ${table}`))
          .map((row) => Object.entries(row).filter(([name]) => !["_load_id", "_hash", "_row"].includes(name)))
          .map((cells) => JSON.stringify(cells.sort()))
          .sort();
      }
      return state;
    },

    /** A digest of every file that the home keeps, by the folder that it lies in. */
    kept: () =>
      ["archive", "quarantine", "data/held", "inbox"].map((folder) =>
        home
          .list(folder)
          .filter((path) => !path.endsWith(".report.txt"))
          .map((path) =>
            createHash("sha256")
              .update(readFileSync(home.path(path)))
              .digest("hex"),
          )
          .sort(),
      ),
  };
}

export const FX_TABLES = ["ods.fx", "ods.fx_history", "imp.fx", "ods.booking", "imp.booking"];

/** What a home holds that was only ever sent these files. */
export async function stateAfter(target: Target, specs: Record<string, string>, files: Sent[], tables = FX_TABLES) {
  const rig = await makeRig(target, specs);
  await rig.send(...files);
  return rig.state(...tables);
}
