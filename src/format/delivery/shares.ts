// One file for several entities. Each takes its share: a member of a zip, a sheet, or the lines of one record type.
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import { specsByName } from "../names.js";

export const takesShare = (spec: EntitySpec): boolean => (spec.sheet ?? spec.member ?? spec.records) !== undefined;

/** The specs that share a file of this name, parents first. None unless there are several. */
export function sharersOf(name: string, specs: Specs): EntitySpec[] {
  const matching = specsByName(name, specs).map(({ spec }) => spec);
  return matching.length > 1 && matching.every(takesShare) ? matching : [];
}
