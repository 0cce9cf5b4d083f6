import type { Home } from "../home/home.js";
import { statement } from "./control.js";

/** A table whose rows are objects, with a column for each field. Those in `jsonFields` are stored as JSON. */
export function tableOf<Row extends { id: number }>(table: string, jsonFields: (keyof Row & string)[]) {
  const isJson = new Set<string>(jsonFields);
  const columnsOf = (fields: object) => Object.keys(fields).map((name) => `"${name}"`);
  const valuesOf = (fields: object) =>
    Object.entries(fields).map(([name, value]) => (isJson.has(name) && value !== null ? JSON.stringify(value) : value));

  /** The rows that `clause`, such as `WHERE status = ? ORDER BY id`, selects. */
  function select(home: Home, clause: string, ...parameters: unknown[]): Row[] {
    const rows = statement<Row>(home, `SELECT * FROM ${table} ${clause}`).all(...parameters);
    for (const row of rows)
      for (const name of jsonFields) if (row[name] !== null) row[name] = JSON.parse(row[name] as string);
    return rows;
  }

  function insert(home: Home, fields: Partial<Row>): Row {
    const columns = columnsOf(fields);
    const sql = `INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => "?")})`;
    return select(home, "WHERE id = ?", statement(home, sql).run(valuesOf(fields)).lastInsertRowid)[0]!;
  }

  /** Changes `row` as well as what is stored. */
  function update(home: Home, row: Row, changes: Partial<Row>): void {
    const sql = `UPDATE ${table} SET ${columnsOf(changes).map((column) => `${column} = ?`)} WHERE id = ?`;
    statement(home, sql).run(valuesOf(changes), row.id);
    Object.assign(row, changes);
  }

  return { select, insert, update };
}
