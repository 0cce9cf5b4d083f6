import type { Command } from "commander";
import { isNumeric } from "../../values/column-type.js";
import { plural } from "../../values/words.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { drained, paint, print, printJson } from "../output.js";
import { reportFaults } from "../print-file.js";
import { tablePrinter, type TableCell } from "../table.js";

export function addQueryCommands(program: Command): void {
  program
    .command("query")
    .description("run a read-only SQL query on the loaded tables")
    .argument("<sql>", "one statement; tables are named imp.ENTITY, ods.ENTITY and ods.ENTITY_history")
    .addHelpText(
      "after",
      examples('gateway query "select * from ods.customer"', 'gateway query "select * from ods.gateway_loads" --json'),
    )
    .action(query);

  program
    .command("ddl")
    .description("print the table changes that the next loads need, for a DBA")
    .addHelpText("after", examples("gateway ddl > changes.sql"))
    .action(async (_, command: Command) => {
      const { ddl } = await import("../../operations/ddl.js");
      const { statements, script, faults } = await ddl(await homeOf(command));
      if (wantsJson(command)) for (const statement of statements) printJson({ statement });
      else print(script);
      reportFaults(faults);
    });
}

async function query(sql: string, _: unknown, command: Command) {
  const { query, jsonLines } = await import("../../operations/query.js");
  const json = wantsJson(command);
  let printRows: ((rows: TableCell[][]) => void) | undefined;
  let count = 0;
  for await (const batch of query(await homeOf(command), sql)) {
    const { columns, rows } = batch;
    count += rows.length;
    if (!json) {
      const isNumber = columns.map(({ type }) => isNumeric(type));
      printRows ??= tablePrinter(columns.map(({ name }) => name));
      printRows(rows.map((row) => row.map((cell, at) => ({ text: cell ?? "", right: isNumber[at] }))));
    } else if (rows.length > 0) print(jsonLines(batch));
    if (!(await drained())) return;
  }
  if (!json) print(paint("dim", `(${plural(count, "row")})`));
}
