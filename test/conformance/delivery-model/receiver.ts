// Somebody downstream, who applies each export of an entity's changes. After a repair it rewinds too, as the docs advise.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { ExportRecord } from "../../../src/control/exports.js";
import { exportFeeds } from "../../../src/operations/export.js";
import type { Home } from "../../../src/operations/home.js";
import type { Load } from "../model.js";
import { type Arrival, loadsOf, type Model, type Role } from "./model.js";
import { slotInWords } from "./spelling.js";

type Sent = Record<string, string>;

/** The exports are told their separator, and no value here needs quotes but one with a quote. */
function rowsIn(path: string): Sent[] {
  const unquoted = (field: string) => (field.startsWith('"') ? field.slice(1, -1).replaceAll('""', '"') : field);
  const lines = readFileSync(path, "utf8").trimEnd().split("\n").slice(1);
  const [names, ...rows] = lines.map((line) => line.split("|").map(unquoted));
  return rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
}

const spell = (rows: Sent[]) =>
  rows.map(({ CODE, NAME, AMOUNT }) => [CODE, NAME, AMOUNT && Math.round(Number(AMOUNT) * 100)].join(" ")).sort();
const inForce = (load?: Load) => load?.versions.filter(({ to }) => to === null) ?? [];
const spellVersions = (versions: Load["versions"]) =>
  versions.map(({ row }) => [row.code, row.name, row.amount].join(" ")).sort();
const deletes = (row: Sent) => row.ACTION === "D" || row.CHANGE_TYPE === "D";

export function makeReceiver(home: Home, model: Model, role: Role, name: string) {
  const folder = join(home.dir, `../to-${role}`);
  mkdirSync(folder);
  let taken: { record: ExportRecord; arrival: Arrival; slot: string; rows: Sent[] }[] = [];

  function rowsHeld(): Sent[] {
    const all = taken.flatMap(({ rows }) => rows);
    if (model.setup[role].mode === "append") return all;
    return [...new Map(all.map((row) => [row.CODE, row])).values()].filter((row) => !deletes(row));
  }

  return {
    /** Forgets the exports that a repair has made stale, and returns the last delivery in each. */
    forget(isStale: (record: ExportRecord) => boolean): Arrival[] {
      const stale = taken.filter(({ record }) => isStale(record));
      taken = taken.filter((each) => !stale.includes(each));
      return stale.map(({ arrival }) => arrival);
    },

    async takeChanges(): Promise<void> {
      const loads = loadsOf(model, role);
      if (loads.length === 0) return;
      const { arrival } = loads.at(-1)!;
      const repeated = taken.at(-1)?.arrival === arrival ? taken.pop() : undefined;
      const since = taken.length === 0 ? slotInWords({ day: 0, number: null }) : undefined;
      const [record] = await exportFeeds(home, {
        feed: name,
        changes: true,
        since,
        out: folder,
      });
      const { file, date, sequence } = record;
      const sent = { record, arrival, slot: `${date}#${String(sequence).padStart(4, "0")}`, rows: rowsIn(file!) };
      if (repeated) expect({ ...sent, record: repeated.record }, "the same changes, exported again").toEqual(repeated);
      expect(sent.slot > (taken.at(-1)?.slot ?? ""), `${sent.slot} follows the export before it`).toBe(true);

      const before = loads.find((load) => load.arrival === taken.at(-1)?.arrival);
      const opened = inForce(loads.at(-1)).filter(({ from }) => from > (before?.file.day ?? 0));
      expect(spell(sent.rows.filter((row) => !deletes(row))), `the changes of the ${role}`).toEqual(
        spellVersions(opened),
      );
      taken.push(sent);
      expect(spell(rowsHeld()), `the ${role} at its receiver`).toEqual(spellVersions(inForce(loads.at(-1))));
    },

    async checkAsOf(load: Load & { arrival: Arrival }): Promise<void> {
      const asOf = slotInWords(load.arrival);
      const [{ file }] = await exportFeeds(home, { feed: name, asOf, out: join(home.dir, "../as-of.txt") });
      expect(spell(rowsIn(file!)), `the ${role} as of ${asOf}`).toEqual(spellVersions(inForce(load)));
    },
  };
}
