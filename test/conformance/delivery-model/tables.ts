// The tables as the model predicts them and as the target has them, in one spelling.
import { raw } from "sql-template-tag";
import { expect } from "vitest";
import { connect } from "../../../src/db/connect.js";
import type { Cell, TargetConfig } from "../../../src/db/database.js";
import { FIRST_LINE, type Placed } from "../model.js";
import { dateOf } from "../scenarios.js";
import type { Select } from "../support.js";
import { dayOf, loadsOf, type Model, type Role, ROLES, type Setup, slotOf } from "./model.js";
import { placesOf, slotInWords } from "./spelling.js";

export type Names = Record<Role, string>;

const sorted = (rows: unknown[][]) => rows.map((row) => row.map((cell) => cell ?? "-").join(" ")).sort();

function expectedOf(model: Model, role: Role) {
  const loads = loadsOf(model, role);
  function origin(slot: number, line: number) {
    const { arrival } = loads.find(({ arrival }) => slotOf(arrival) === slot)!;
    return [slotInWords(arrival), placesOf(model.setup, arrival, role)[line - FIRST_LINE]];
  }
  const cells = ({ row, line, from }: Placed & { from: number }) => [
    row.code,
    row.name,
    row.amount,
    ...origin(from, line),
  ];
  const { versions = [], imported = [] } = loads.at(-1) ?? {};
  return {
    history: sorted(versions.map((each) => [...cells(each), dateOf(dayOf(each.from)), dateOf(dayOf(each.to))])),
    current: sorted(versions.filter(({ to }) => to === null).map(cells)),
    imported: sorted(imported.map(cells)),
    rejects: sorted(loads.flatMap(({ file, rejectedLines }) => rejectedLines.map((line) => origin(file.day, line)))),
    // In the order of their ids.
    loads: loads.map(({ arrival, counts }) => [slotInWords(arrival), ...Object.values(counts)].join(" ")),
  };
}

export const expectedTables = (model: Model) => ({
  parent: expectedOf(model, "parent"),
  child: expectedOf(model, "child"),
});

const inForce = (name: string) => `ods.gateway_loads WHERE lower(entity) = '${name}' AND status = 'loaded'`;
const versionsOf = (setup: Setup, names: Names, role: Role) =>
  `ods.${names[role]}${setup[role].mode === "append" ? "" : "_history"}`;

async function actualOf(read: Select, setup: Setup, names: Names, role: Role) {
  const name = names[role];
  const [loads, parts, rejects, shapes] = await read(
    `SELECT id, "date", "sequence", "file", received, inserted, updated, unchanged, duplicates, rejected, deleted
      FROM ${inForce(name)} ORDER BY id`,
    `SELECT load_id, "file", lines_before FROM ods.gateway_parts ORDER BY part`,
    `SELECT DISTINCT load_id, line FROM ods.gateway_rejects WHERE load_id IN (SELECT id FROM ${inForce(name)})`,
    `SELECT entity FROM ods.gateway_shapes WHERE lower(entity) = '${name}'`,
  );
  const cells = "_load_id, _line, code, name, cast(round(amount * 100, 0) AS bigint) AS cents";
  const validity = setup[role].mode === "append" ? "_date, null AS ended" : "_valid_from, _valid_to";
  const [history = [], current = [], imported = []] =
    shapes.length === 0
      ? []
      : await read(
          `SELECT ${cells}, ${validity} FROM ${versionsOf(setup, names, role)}`,
          `SELECT ${cells} FROM ods.${name}`,
          `SELECT ${cells} FROM imp.${name}`,
        );
  const slotIn = ([, date, number]: Cell[]) => `${date}${number === null ? "" : `#${number}`}`;
  function origin([id, line]: Cell[]) {
    const load = loads.find(([each]) => each === id);
    if (!load) return [`load ${id}, which is not in force`];
    const part = parts.findLast(([each, , before]) => each === id && Number(before) < Number(line));
    return [slotIn(load), `${part?.[1] ?? load[3]}:${Number(line) - Number(part?.[2] ?? 0)}`];
  }
  const spell = (rows: Cell[][]) => sorted(rows.map((row) => [...row.slice(2, 5), ...origin(row), ...row.slice(5)]));
  return {
    history: spell(history),
    current: spell(current),
    imported: spell(imported),
    rejects: spell(rejects),
    loads: loads.map((load) => [slotIn(load), ...load.slice(4)].join(" ")),
  };
}

export const actualTables = async (read: Select, setup: Setup, names: Names) => ({
  parent: await actualOf(read, setup, names, "parent"),
  child: await actualOf(read, setup, names, "child"),
});

export const idsInForce = async (read: Select, name: string) =>
  (await read(`SELECT id FROM ${inForce(name)}`))[0].map(([id]) => Number(id));

/** One statement, which sees one moment. Each of its figures is 0 unless that moment has a part of a delivery. */
function strayRows(config: TargetConfig, setup: Setup, names: Names): string {
  const count = (from: string) => `(SELECT count(*) FROM ${from})`;
  const sum = (what: string, role: Role) => `(SELECT coalesce(sum(${what}), 0) FROM ${inForce(names[role])})`;
  const figures = [setup.bundle === "none" ? "0" : ROLES.map((role) => count(inForce(names[role]))).join(" - ")];
  // Citus takes a snapshot on each worker, and SQLite's import file follows just after the commit.
  for (const role of "distributed" in config && config.distributed ? [] : ROLES) {
    figures.push(`${count(versionsOf(setup, names, role))} - ${sum("inserted + updated", role)}`);
    figures.push(`${count(`ods.${names[role]}`)} - ${sum("inserted - deleted", role)}`);
    if (config.engine !== "sqlite")
      figures.push(count(`imp.${names[role]} WHERE _load_id NOT IN (SELECT id FROM ${inForce(names[role])})`));
  }
  return `SELECT ${figures.map((figure, at) => `${figure} AS f${at}`).join(", ")}`;
}

/** Looks again and again while the work goes on, and once when it has ended. The tables must exist. */
export async function withWatcher<Result>(
  config: TargetConfig,
  setup: Setup,
  names: Names,
  work: () => Promise<Result>,
) {
  const database = await connect(config, "read");
  const seen = new Set<number>();
  let isOver = false;
  const look = async () => {
    const [row] = await database.query(raw(strayRows(config, setup, names)));
    for (const figure of Object.values(row)) seen.add(Number(figure));
  };
  const working = work().finally(() => (isOver = true));
  try {
    for (const ended = Promise.allSettled([working]); !isOver; await look())
      await Promise.race([ended, new Promise((resolve) => setTimeout(resolve, 10))]);
    await look();
    expect([...seen], "the rows of half a delivery, as a reader saw them").toEqual([0]);
    return await working;
  } finally {
    await Promise.allSettled([working]);
    await database.close();
  }
}
