// A writer knows the quickest safe way to put finished rows into its engine. It never decides whether a value changed.
import type { Database } from "../../db/database.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { ShapePlan } from "../../warehouse/shape.js";
import type { AcceptedLoad } from "../history.js";
import type { ImportSession } from "../import-rows.js";

/** The SQLite database into which past loads are replayed. */
export interface Scratch {
  db: Database;
  folder: string;
}

/** The loads of one delivery: one for each entity that has a share in it. */
interface DeliveryWriter {
  /** Brings the tables into shape, and writes a load's history and import rows. The load must stay open until `end`. */
  write(load: AcceptedLoad, shapePlan: ShapePlan): Promise<void>;
  commit(): Promise<void>;
  /** Must follow, whether or not it has committed. */
  end(): Promise<void>;
}

/** Each method works in the transaction that is open on the target. */
export interface Writer {
  /** `bytes` is the size of the delivery's files. */
  startDelivery(bytes: number): DeliveryWriter;
  /** Adds the `count` versions that a scratch database has from this load on, and returns how many were added. */
  copyVersions(scratch: Scratch, spec: EntitySpec, firstLoadId: number, count: number): Promise<number>;
  /** Commits, together with whatever `write` does to the import tables. */
  commitWithImports(write: (session: ImportSession) => Promise<void>): Promise<void>;
}
