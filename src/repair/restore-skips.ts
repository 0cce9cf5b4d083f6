import { skippedNumbersOf, skipsOf } from "../control/skips.js";
import type { Database } from "../db/database.js";
import type { Home } from "../home/home.js";
import { addSkippedNumbers } from "../warehouse/numbers.js";
import { addSkips } from "../warehouse/skips.js";

/** Gives a database the entity's skips that this home has declared, and that it lacks. In the caller's transaction. */
export async function restoreSkips(home: Home, db: Database, entity: string): Promise<void> {
  await addSkips(db, skipsOf(home, entity));
  for (const skip of skippedNumbersOf(home, entity)) await addSkippedNumbers(db, skip);
}
