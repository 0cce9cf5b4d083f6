// What an opener is given, and what it answers.
import type { Keyring } from "../../pgp/open.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import type { Problem } from "../../values/problem.js";
import type { ExtractFile } from "../extract.js";

/** What a home gives its openers. Converters run in `dir`. */
export interface OpeningHome {
  dir: string;
  settings: { converters?: Map<string, string[]>; limits: Limits };
  /** `missing` are the names under `pgp.keys` that no credential has. */
  keyring(): Keyring & { missing: string[] };
}

export interface Opening {
  specs: Specs;
  home: OpeningHome;
  /** The delivery's files, with those of an earlier opening. */
  contents: ExtractFile[];
  /** A new scratch path. */
  scratch(): string;
}

/** The files that it made, named as the delivery keeps them and with the content last, or else the file's problem. */
export type Open = (file: ExtractFile, opening: Opening) => Promise<ExtractFile[] | Problem>;

/** Each opener may write this much, however small its input. */
const ALWAYS_ALLOWED_BYTES = 16 * 2 ** 20;

export const mostOpenedBytes = (size: number, limits: Limits): number =>
  Math.min(Math.max(size * limits.unpackRatio, ALWAYS_ALLOWED_BYTES), limits.fileBytes);
