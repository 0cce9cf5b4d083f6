import type { OpeningHome } from "../format/opening/opening.js";
import type { Home } from "../home/home.js";
import { openingHomeOf } from "../intake/reading.js";
import { DEFAULT_LIMITS } from "../spec/limits.js";
import { UsageError } from "../values/errors.js";

function noKeyring(): never {
  throw new UsageError("It is a PGP file, and the keys for those are kept in a home. Name the home with --home.");
}

/** For the commands that also work outside a home. */
export function openingHomeOrNone(home: Home | null): OpeningHome {
  return home ? openingHomeOf(home) : { dir: ".", settings: { limits: DEFAULT_LIMITS }, keyring: noKeyring };
}
