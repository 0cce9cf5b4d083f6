// A server says what it refused, but not what an admin can do about it.
import type { Dialect, DbErrorKind } from "../db/database.js";
import { messageOf } from "../values/errors.js";

export const ADVICE: Record<DbErrorKind, string> = {
  "repeated key":
    "Look for a unique index of your own, or for a row that was added by hand: gateway reconcile names it, and " +
    "gateway rebuild removes it.",
  constraint:
    "That constraint is not the gateway's. Drop it, or give the spec the same rule so that the line is named.",
  rights: "Give the account the rights that docs/targets.md lists.",
  "row security":
    "Row security applies to the gateway's account, which must see and write every row. Have a DBA run ALTER ROLE " +
    "with BYPASSRLS for it, or make it the table's owner and use NO FORCE ROW LEVEL SECURITY.",
  trigger: "That trigger is not the gateway's. Drop it, or give the spec the same rule so that the line is named.",
  "too large":
    "A key may take 1,700 bytes, at two a character, so give the key's text columns a `length` that keeps it below " +
    "that. A row may take 8,060, long texts aside, in 1,024 columns, so leave columns out with `extraColumns: ignore`.",
  "replica identity":
    "A publication takes in the gateway's tables. Leave them out of it, or give each REPLICA IDENTITY FULL.",
  "read only": "The account's transactions are read-only. Is this server a replica?",
  "time limit": "Unless someone cancelled it, raise that time-out for the gateway's account.",
  locked: "Another session, such as a report with an open transaction, is using the table. The next pass tries again.",
  dependants: "Drop what depends on it, and make that again afterwards.",
  lost: "The connection to the target was lost. The next pass goes on from where it stands.",
};

/** The server's words and what to do, or null for an error that is not one of its known kinds. */
export function explainDbError(dialect: Dialect, error: unknown): string | null {
  const kind = dialect.errorKindOf(error);
  // A trigger may put any value in its words, and alerts leave out what is in quotes.
  if (kind === "trigger") return `A trigger says "${messageOf(error)}". ${ADVICE[kind]}`;
  // Other details quote the row.
  const detail = kind === "dependants" && (error as { detail?: string }).detail;
  return kind && `${messageOf(error).replace(/\.$/, "")}${detail ? `: ${detail}` : ""}. ${ADVICE[kind]}`;
}
