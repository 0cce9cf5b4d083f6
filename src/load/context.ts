import type { ReadSettings } from "../format/extract.js";
import type { Specs } from "../spec/entity-spec.js";

/** What every load in a home has in common. */
export interface LoadContext {
  specs: Specs;
  read: ReadSettings;
  /** For scratch files. */
  workFolder: string;
}
