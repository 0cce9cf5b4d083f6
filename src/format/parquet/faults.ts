// Why a Parquet file cannot be read.
import { messageOf } from "../../values/errors.js";
import { problem } from "../../values/problem.js";
import { excerpt } from "../text/fields.js";
import { Unreadable } from "../unreadable.js";
import { NO_FOOTER_YET } from "./signature.js";

export const columnInWords = (name: string): string => `the column "${excerpt(name)}"`;

export function noFooter(): Unreadable {
  const message = "The Parquet file has no footer, so its writing or its copy never finished. Ask for it again.";
  return new Unreadable(problem("encoding", message, { cause: "no Parquet footer" }), NO_FOOTER_YET);
}

/** What a decoder's error means. One from the disk stays a fault of the surroundings. */
export function damaged(place: string, error: unknown, line: number | null = null): unknown {
  if (error instanceof Unreadable || (error instanceof Error && "syscall" in error)) return error;
  const finding = error instanceof RangeError ? "it ends too soon" : excerpt(messageOf(error));
  const message = `The Parquet file is damaged in ${place} (${finding}). Ask for it again, sent in binary mode.`;
  return new Unreadable(problem("encoding", message, { line, cause: "damaged Parquet file" }));
}

/** `what` follows "uses". */
export function unsupported(place: string, what: string, remedy: string): Unreadable {
  const message = `In this Parquet file, ${place} uses ${what}, which cannot be read. Have it written ${remedy}.`;
  return new Unreadable(problem("encoding", message, { cause: `Parquet with ${what}` }));
}

export const encrypted = (place: string): Unreadable => unsupported(place, "encryption", "without it");

/** A limit that memory sets, and no setting raises. */
export function tooLarge(place: string, most: string, remedy: string): Unreadable {
  const message = `In this Parquet file, ${place} has more than ${most}. Have it written ${remedy}.`;
  return new Unreadable(problem("limit", message, { cause: "too large a part of a Parquet file" }));
}
