import type { Extract } from "../format/extract.js";
import type { Findings } from "../judge/findings.js";
import type { ProblemCode } from "../values/problem.js";

/** One claimed file, ready to load. */
export interface LoadRequest {
  extract: Extract;
  /** Names this file for good, in every home. The load row keeps it, so a crash after the commit is recognised. */
  fileKey: string;
  /** Problems that an admin has approved. */
  waived: ProblemCode[];
  /** Today in the home's time zone. */
  today: string;
  /** Holds a feed's first file: an earlier-dated one that is arriving or quarantined. */
  earlierFile?: { name: string; date: string };
  /** The body's digest, where an earlier outcome found its hash, columns and count sound under this same spec. */
  soundDigest?: string;
  /** Judge everything, and change nothing. */
  dryRun?: boolean;
  /** Write nothing before the verdict, and all of it on one connection. */
  withoutShortcuts?: boolean;
  onProgress?(stage: "reading" | "writing", share: number): void;
}

export type { Findings };

export interface Outcome extends Findings {
  status: "loaded" | "duplicate" | "held" | "quarantined";
  /** The target's id of this file's load or, for a duplicate, of the load in force. */
  loadId: number | null;
}
