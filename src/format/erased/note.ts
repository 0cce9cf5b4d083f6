// `erase` rewrites a file as a plain extract of the same records. A note beside it keeps all else that reading the
// original gave: its manifest, columns, lines and digests, and whether it was proved. So the copy stands for the original.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { ColumnSpec, Specs } from "../../spec/entity-spec.js";
import type { Problem } from "../../values/problem.js";
import type { Ending, Extract, ExtractFile, Header, Manifest } from "../extract.js";
import { ERASED } from "../opening/folders.js";

export const SEPARATOR = "|";

export interface Note {
  manifest: Manifest;
  header: Pick<Header, "names" | "line">;
  member?: string;
  /** The field that each column was read from, by `namingOf`. */
  fields: Record<string, number>;
  /** For a file whose values had types: by `sqlName`, the settings that its reader changed. Null drops one. */
  settings?: Record<string, Record<string, unknown>>;
  /** Set where the columns did not fit the spec, so that they must be matched again. */
  isUnmatched?: boolean;
  ending: Ending;
  /** The size of the row of names, and the SHA-256 of the copy's body and of its batch list. */
  namesBytes: number;
  bodyDigest: string;
  batchesDigest: string;
}

/** A line of a copy's batch list, which is in JSON Lines. */
export interface ListedBatch {
  bytes: number;
  /** How far each record's line in the original is from that of the one before it, or from 0. */
  steps: number[];
  malformed: Problem[];
}

/** All that says where a file has a column. */
export const namingOf = ({ name, aliases, field }: ColumnSpec): string => JSON.stringify([name, aliases, field]);

export const batchListOf = (note: string): string => `${note}.lines`;

/** The names under which a delivery's folder keeps a copy's note and batch list. */
export const noteNames = (name: string): [string, string] => [ERASED + name, batchListOf(ERASED + name)];

/** The path of the note, if this file is read from a copy that `erase` wrote. */
export const notePathOf = ({ path, mend, recorded }: ExtractFile): string | undefined =>
  recorded?.erasedCopies?.[mend?.copy?.path ?? path];

export function readNote(path: string): { note: Note; digest: string } {
  const text = readFileSync(path, "utf8");
  return { note: JSON.parse(text) as Note, digest: createHash("sha256").update(text).digest("hex") };
}

/** Null for any other file. */
export function identifyErased(file: ExtractFile, specs: Specs): Extract | null {
  const path = notePathOf(file);
  const manifest = path === undefined ? null : readNote(path).note.manifest;
  const spec = manifest && specs.entities.get(manifest.entity);
  return spec ? { file: { ...file, path: file.mend?.copy?.path ?? file.path }, manifest, spec } : null;
}
