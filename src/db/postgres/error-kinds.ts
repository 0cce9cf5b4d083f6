import { messageOf } from "../../values/errors.js";
import type { DbErrorKind } from "../database.js";

/** Each is matched against an error's code, a space, and its message. */
const SIGNS: [DbErrorKind, RegExp][] = [
  // Citus passes on a worker's words from a COPY, but not its code.
  ["repeated key", /^23505|^XX000 duplicate key value/],
  ["constraint", /^23|^XX000 .* violates /],
  ["row security", /^(0A000|42501) .* row-level security/],
  ["rights", /^42501/],
  ["replica identity", /^55000 .* replica identity/],
  ["read only", /^25006/],
  ["time limit", /^(57014|25P03|57P05)/],
  ["locked", /^(55P03|40P01)/],
  ["dependants", /^2BP01|^0A000 .* used by a view/],
  ["lost", /^(57P0[12]|ECONNRESET|EPIPE)|^ (Connection terminated|Client has encountered a connection error)/],
];

export function errorKindOf(error: unknown): DbErrorKind | null {
  // RAISE may give any code.
  if ((error as { routine?: string } | null)?.routine === "exec_stmt_raise") return "trigger";
  const text = `${(error as { code?: string } | null)?.code ?? ""} ${messageOf(error)}`;
  return SIGNS.find(([, sign]) => sign.test(text))?.[0] ?? null;
}
