import type { ReadSettings } from "../format/extract.js";
import type { ReadAhead } from "../judge/read-ahead/read-ahead.js";
import type { Specs } from "../spec/entity-spec.js";

/** What every load in a home has in common. */
export interface LoadContext {
  specs: Specs;
  read: ReadSettings;
  /** Set where several files are loaded one after another. */
  readAhead?: ReadAhead;
  /** Whether an admin has mended the file with this key. */
  wasMended?(fileKey: string): boolean;
  /** For scratch files. */
  workFolder: string;
}
