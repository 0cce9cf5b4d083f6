export const PAGE = 50;
export const NEWEST = Number.MAX_SAFE_INTEGER;

/** `rows` has one more than a page, if there are more. `older` is the `before` of the next page. */
export function pageOf<Row extends { id: number }>(rows: Row[], size = PAGE) {
  return { rows: rows.slice(0, size), older: rows.length > size ? rows[size - 1]!.id : null };
}
