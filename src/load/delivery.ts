// A delivery is what is ordered and loaded as one. Today that is one file, for one feed and date.
import type { Extract } from "../format/extract.js";
import type { Findings } from "../judge/findings.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import type { ProblemCode } from "../values/problem.js";

export interface Delivery extends Feed {
  /** Names it for good, in every home. Its load's row keeps it, so a crash after the commit is recognised. */
  key: string;
  /** The first date that it covers, and the date on which it takes effect. */
  from: IsoDate;
  date: IsoDate;
  /** Problems that an admin has approved. */
  waived: ProblemCode[];
  extract: Extract;
}

export function deliveryOf(extract: Extract, { key, waived }: Pick<Delivery, "key" | "waived">): Delivery {
  const { entity, source, from, date } = extract.manifest;
  return { key, entity, source, from, date, waived, extract: { ...extract, waived } };
}

/** A delivery, with what its home knows that bears on its place in the order. */
export interface LoadRequest {
  delivery: Delivery;
  /** Today in the home's time zone. */
  today: IsoDate;
  /** Holds a feed's first delivery: an earlier-dated file that is arriving or quarantined. */
  earlierFile?: { name: string; date: IsoDate };
  /** The body's digest, where an earlier outcome found its hash, columns and count sound under this same spec. */
  soundDigest?: string;
  onProgress?(stage: "reading" | "writing", share: number): void;
}

export type { Findings };

export interface Outcome extends Findings {
  status: "loaded" | "duplicate" | "held" | "quarantined";
  /** The target's id of this delivery's load or, for a duplicate, of the load in force. */
  loadId: number | null;
}
