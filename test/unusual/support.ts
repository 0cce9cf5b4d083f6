// A feed of parcels with a quiet past, and files for it.
import { expect } from "vitest";
import { addDays } from "../../src/values/dates.js";
import { makeHome, type TestHome } from "../support/home.js";
import type { Target } from "../support/targets.js";

export const PARCEL_SPEC = `entity: PARCEL
mode: snapshot
key: [ID]
due: never
columns:
  ID: integer
  OWNER: text
  POSTCODE: text
  LENGTH: integer
  WIDTH: integer
  PRICE: { type: decimal, scale: 2 }
  SENT: date
`;

export type Parcel = Record<"ID" | "OWNER" | "POSTCODE" | "LENGTH" | "WIDTH" | "PRICE" | "SENT", string | number>;

export const dateOf = (day: number) => addDays("2024-01-08", day);

/** Each day, three more parcels have had their price raised. */
export function parcels(day: number, count = 300): Parcel[] {
  return Array.from({ length: count }, (_, at) => ({
    ID: at + 1,
    OWNER: `${at % 2 ? "Müller" : "Smith"} ${at}`,
    POSTCODE: String(at % 2 ? 20_000 + at : 1000 + at).padStart(5, "0"),
    LENGTH: 500 + at,
    WIDTH: 10 + (at % 37),
    PRICE: (5 + at / 4 + (at < 3 * day ? 1 : 0)).toFixed(2),
    SENT: `2023-0${1 + (at % 4)}-0${5 + (at % 5)}`,
  }));
}

export const swapSides = (row: Parcel): Parcel => ({ ...row, LENGTH: row.WIDTH, WIDTH: row.LENGTH });

export function drop(home: TestHome, day: number, rows: object[], { name = `day${day}.txt`, feed = "PARCEL" } = {}) {
  const lines = [Object.keys(rows[0]!), ...rows.map(Object.values)].map((cells) => cells.join("|"));
  return home.drop(name, feed, dateOf(day), lines);
}

/** Drops one file, runs a pass, and returns that file's object. */
export function send(home: TestHome, day: number, rows: object[], options?: Parameters<typeof drop>[3]) {
  drop(home, day, rows, options);
  return home.gateway("run").json.find(({ file }) => file === (options?.name ?? `day${day}.txt`));
}

/** The days from 0 on have loaded, with no problem. */
export async function homeWithPast(target: Target | null, { days = 20, spec = PARCEL_SPEC, rowsOn = parcels } = {}) {
  const home = makeHome({ "spec/parcel.yaml": spec });
  if (target) home.write("gateway.yaml", (await target.fresh(home.dir)).yaml);
  for (let day = 0; day < days; day++) drop(home, day, rowsOn(day));
  const loaded = home.gateway("run").json.map(({ status, problems }) => [status, problems]);
  expect(loaded).toEqual(Array(days).fill(["loaded", []]));
  return home;
}

/** Each problem's column and level. */
export const placesOf = ({ problems }: { problems: any[] }) =>
  problems.map(({ code, column, level = "stop" }) => `${code} ${column} ${level}`);
