import type { Command } from "commander";
import { addAlertsCommands } from "./commands/alerts.js";
import { addAuditCommands } from "./commands/audit.js";
import { addCheckCommands } from "./commands/check.js";
import { addEraseCommand } from "./commands/erase.js";
import { addExportCommands } from "./commands/export.js";
import { addCredsCommands } from "./commands/creds.js";
import { addDoctorCommand } from "./commands/doctor.js";
import { addInitCommand } from "./commands/init.js";
import { addJobsCommands } from "./commands/jobs.js";
import { addMoveCommand } from "./commands/move.js";
import { addQueryCommands } from "./commands/query.js";
import { addRepairCommands } from "./commands/repair.js";
import { addRunCommands } from "./commands/run.js";
import { addServeCommand } from "./commands/serve.js";
import { addSpecCommands } from "./commands/spec.js";
import { addStatusCommands } from "./commands/status.js";
import { addTokensCommands } from "./commands/tokens.js";
import { addUsersCommands } from "./commands/users.js";
import { addWaitCommand } from "./commands/wait.js";

/** Each imports its operation only when it runs, so that every command starts quickly. */
const COMMAND_GROUPS: ((program: Command) => void)[] = [
  addInitCommand,
  addServeCommand,
  addRunCommands,
  addStatusCommands,
  addWaitCommand,
  addRepairCommands,
  addEraseCommand,
  addMoveCommand,
  addCheckCommands,
  addSpecCommands,
  addQueryCommands,
  addExportCommands,
  addAuditCommands,
  addJobsCommands,
  addAlertsCommands,
  addCredsCommands,
  addUsersCommands,
  addTokensCommands,
  addDoctorCommand,
];

export function addCommands(program: Command): void {
  for (const add of COMMAND_GROUPS) add(program);
}
