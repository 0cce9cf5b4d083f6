// The names under which a token may send a file.
import type { Specs } from "../../spec/entity-spec.js";
import { specsOfOne } from "../../spec/entity-spec.js";
import { isAskedFor } from "../../intake/inbox/subfolders.js";
import { UsageError } from "../../values/errors.js";
import { folderNeededBy } from "../page/uploads.js";
import { specsFor } from "../senders/view.js";
import { covers, type Token } from "../tokens.js";

const LONGEST_NAME = 1000;

/**
 * Whether another entity's spec takes a file of this name: as its data, a share, a part, a control file, a checksum or a
 * marker. Such a file could join or release that entity's delivery, whatever it holds.
 */
export function isNameOfOthers(token: Token, specs: Specs, name: string): boolean {
  return [...specs.entities.values()].some((spec) => !covers(token, spec.entity) && isAskedFor(name, specsOfOne(spec)));
}

/** Refuses a name that an inbox would not take. */
export function checkName(token: Token, specs: Specs, name: string): void {
  if (name.length > LONGEST_NAME || name.split("/").some((step) => /^\.|^$|[\\\p{Cc}]/u.test(step))) {
    throw new UsageError(
      `A file's name has up to ${LONGEST_NAME} characters, with no backslash or control character, and no part that is empty or starts with a dot.`,
    );
  }
  const own = specsFor(token, specs);
  if (isAskedFor(name, own)) return;
  const pattern = folderNeededBy(name.split("/").at(-1)!, own);
  if (pattern) throw new UsageError(`${name} is a part that comes in a folder. Name it as in ${pattern}.`);
  if (name.includes("/")) throw new UsageError(`No file is expected as ${name}. Send it without a folder.`);
}
