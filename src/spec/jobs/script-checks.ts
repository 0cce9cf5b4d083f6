import { isRollback, oracleDdlVerb, parametersIn, statementsOf, type Engine } from "./sql-text.js";

/** Why a job's SQL cannot run as one step, as far as its text shows. With `single`, it must be one statement. */
export function objectionTo(script: string, engine: Engine, single: boolean): string | undefined {
  const statements = statementsOf(script, engine);
  if (statements.length === 0 || (single && statements.length > 1)) {
    return `one statement is needed, and the sql has ${statements.length}.`;
  }
  // SQL Server's may name a savepoint in the same words, so its transaction is watched as the script runs.
  if (engine !== "mssql" && statements.some((statement) => isRollback(statement, engine))) {
    return "a step is one transaction, and its ROLLBACK would undo it unseen. Take that out, or roll back to a savepoint.";
  }
  for (const statement of engine === "oracle" ? statements : []) {
    const [verb, [parameter]] = [oracleDdlVerb(statement), parametersIn(statement, engine)];
    if (verb && parameter) return `Oracle takes no parameters in ${verb}. Use :${parameter} in a statement after it.`;
  }
}
