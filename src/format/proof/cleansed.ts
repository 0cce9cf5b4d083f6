import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";

/** Gives a field's text after the spec's `nulls` and the column's `strip` and `map`, or "" for no value. */
export function cleanserOf(spec: EntitySpec, column: ColumnSpec | undefined): (field: string) => string {
  const codes = new Map(column?.map);
  const stripped = [...(column?.strip ?? "")];
  return (field) => {
    if ((column?.nulls ?? spec.nulls).includes(field)) return "";
    const bare = stripped.reduce((text, character) => text.replaceAll(character, ""), field).trim();
    return codes.has(bare) ? (codes.get(bare) ?? "") : bare;
  };
}
