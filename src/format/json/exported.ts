// An export as JSON Lines has each column under its own name, wherever the entity's senders put it.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Extract } from "../extract.js";

const VALUE = /"(?:[^"\\]|\\.)*"|[-\w.+]+/y;

function startsAsExport(top: string, { columns }: EntitySpec): boolean {
  let at = 0;
  return columns.every(({ name }, index) => {
    const label = `${index === 0 ? "{" : ","}${JSON.stringify(name)}:`;
    VALUE.lastIndex = at + label.length;
    return top.startsWith(label, at) && VALUE.test(top) && (at = VALUE.lastIndex);
  });
}

/** The spec without its paths, for a file that has a hash and is written just as an export is. */
export function specForExport(top: string, { spec, manifest }: Extract): EntitySpec {
  const isExport = manifest.hash !== null && (top === "" || startsAsExport(top, spec));
  if (!isExport) return spec;
  return { ...spec, records: undefined, columns: spec.columns.map((column) => ({ ...column, path: undefined })) };
}
