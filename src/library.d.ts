// The package's public types. index.ts is checked against them, and they import nothing of the inside.
import type { Readable, Writable } from "node:stream";

export interface StampOptions {
  /** `ENTITY` or `ENTITY@SOURCE`. */
  entity: string;
  /** `YYYY-MM-DD`, `YYYYMMDD` or `FROM..TO`. */
  date: string;
  /** XXH64 by default. */
  hash?: "xxh64" | "sha256";
  /** A home. If it has a spec for the entity, the file is counted and signed as that spec says. */
  home?: string;
}

export interface Stamped {
  entity: string;
  source: string | null;
  from: string;
  date: string;
  /** The number of data records. */
  count: number;
}

/** The path of one spec, of a home, or of both. */
export type CheckOptions = { spec: string; home?: string } | { spec?: undefined; home: string };

export interface Checked {
  status: "valid" | "invalid";
  entity: string | null;
  source: string | null;
  date: string | null;
  problems: {
    code: string;
    message: string;
    line: number | null;
    column: string | null;
    value: string | null;
    /** A warning lets its row load. */
    level?: "warn";
  }[];
  /** How many problems there are besides those listed. */
  moreProblems: number;
  /** The problems as text for a person. */
  report: string;
  /** What could not be checked with one spec alone. */
  notes: string[];
}

/** Puts a manifest on a plain file. A path is written whole or not at all, and a stream is left open. */
export function stamp(input: string | Readable, output: string | Writable, options: StampOptions): Promise<Stamped>;

/** Judges a file by all that needs no database. A bad file is a result; a missing file or a broken spec rejects. */
export function check(path: string, options: CheckOptions): Promise<Checked>;
