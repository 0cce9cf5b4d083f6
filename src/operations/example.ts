// Made-up extracts for spec/example.yaml, dated in the last few days.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { selectFiles } from "../control/files.js";
import { writeExtract } from "../format/write.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { addDays } from "../values/dates.js";

export const EXAMPLE_SPEC = "spec/example.yaml";

const COLUMNS = ["CUSTOMER_ID", "LAST_NAME", "FIRST_NAME", "DOB", "CUST_SCORE"];
const ADA = ["1", "Novak", "Ada", "1980-02-29", "71.50"];
const ADA_LATER = ["1", "Novak", "Ada", "1980-02-29", "74.25"];
const BEN = ["2", "Okafor", "Ben", "", "64.00"];
const CHEN = ["3", "Wei", "Chen", "1991-11-03", "88.00"];
const DANA = ["4", "Silva", "Dana", "1975-06-18", "59.75"];
const DANA_SHIFTED = ["4", "Silva", "Dana", "PUBLIC", "59.75"];

async function write(home: Home, folder: string, daysAgo: number, rows: string[][]): Promise<string> {
  const date = addDays(todayIn(home), -daysAgo);
  const path = join(folder, `example-${date}.txt`);
  const manifest = { entity: "EXAMPLE_CUSTOMER", source: null, date };
  if (!existsSync(path)) await writeExtract(path, manifest, COLUMNS, Readable.from([rows]));
  return path;
}

/** Two days that load. */
export async function dropGoodExamples(home: Home): Promise<string[]> {
  const { inbox } = home.folders;
  return [await write(home, inbox, 4, [ADA, BEN]), await write(home, inbox, 3, [ADA_LATER, BEN, CHEN])];
}

/**
 * In a home that has the example spec and has never seen a file: two days that load, a third that is quarantined,
 * and a fourth that is held behind it. Returns the path of a corrected third, or null if nothing was dropped.
 */
export async function dropTour(home: Home): Promise<string | null> {
  const { inbox, data } = home.folders;
  const isUntouched = home.settings.target.url === undefined && selectFiles(home, "LIMIT 1").length === 0;
  const isWatched = home.settings.inboxes.some(({ path }) => path === inbox);
  if (!isUntouched || !isWatched || !existsSync(join(home.dir, EXAMPLE_SPEC))) return null;
  await dropGoodExamples(home);
  await write(home, inbox, 2, [ADA_LATER, BEN, CHEN, DANA_SHIFTED]);
  await write(home, inbox, 1, [ADA_LATER, CHEN, DANA]);
  return write(home, data, 2, [ADA_LATER, BEN, CHEN, DANA]);
}
