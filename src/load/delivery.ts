// A delivery is what is ordered and loaded as one. It may have several files, and hold a share for each of several
// entities. Each share is a `Delivery`, and `loadDelivery` takes them together.
import type { Extract } from "../format/extract.js";
import type { Findings } from "../judge/findings.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import type { ProblemCode } from "../values/problem.js";
import type { Slot } from "../values/slot.js";

export interface Delivery extends Feed {
  /** Names it for good, in every home. Its load's row keeps it, so a crash after the commit is recognised. */
  key: string;
  /** The first date that it covers, and the date on which it takes effect. */
  from: IsoDate;
  date: IsoDate;
  /** Its place among its date's deliveries, where the feed has several. */
  sequence: number | null;
  /** Problems that an admin has approved. */
  waived: ProblemCode[];
  extract: Extract;
}

export function deliveryOf(extract: Extract, { key, waived }: Pick<Delivery, "key" | "waived">): Delivery {
  const { entity, source, from, date, sequence = null } = extract.manifest;
  return { key, entity, source, from, date, sequence, waived, extract: { ...extract, waived } };
}

export type WaitingFile = Slot & { name: string };

/** A delivery, with what its home knows that bears on its place in the order. */
export interface LoadRequest {
  delivery: Delivery;
  /** Today in the home's time zone. */
  today: IsoDate;
  /** Holds a feed's first delivery: an earlier-dated file that is arriving or quarantined. */
  earlierFile?: WaitingFile;
  /** Holds the next date of a `daily` sequence: the last numbered file of an earlier date that has not loaded. */
  unfinished?: WaitingFile;
  /** It is no resend even if it is the same as the last: another share of its file is new, or a repair asks for it. */
  isNew?: boolean;
  /** The body's digest, where an earlier outcome found its hash, columns and count sound under this same spec. */
  soundDigest?: string;
  onProgress?(stage: "reading" | "writing", share: number): void;
}

export type { Findings };

export interface Outcome extends Findings {
  status: "loaded" | "duplicate" | "held" | "quarantined";
  /** The target's id of this delivery's load or, for a duplicate, of the load in force. */
  loadId: number | null;
  /** The number of that load, where the delivery's own came from its arrival. */
  sequence?: number | null;
}
