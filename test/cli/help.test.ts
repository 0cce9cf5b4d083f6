import type { Command } from "commander";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";

const program = createProgram().configureOutput({ getOutHelpWidth: () => 80, getOutHasColors: () => false });
const help = program.helpInformation();

test("--help puts every command under a task", () => {
  expect(help.match(/^\w.*:$/gm)).toEqual([
    "Options:",
    "Set up:",
    "Load files:",
    "See what happened:",
    "Fix a bad or missing file:",
    "Repair loaded data:",
    "Export and audit:",
    "Manage storage:",
    "Manage access:",
    "Get help:",
  ]);
  expect(help).toMatch(/^Repair loaded data:\n {2}replace .*\n {2}rewind .*\n {2}rebuild /m);
});

test("each command's description fits on its line of an 80-column terminal", () => {
  const wrapped = program.commands.filter((command) => !help.includes(` ${command.description()}\n`));
  expect(wrapped.map((command) => command.name())).toEqual([]);
});

test("every command, argument and option has a description", () => {
  const undescribed = (command: Command): string[] => [
    ...(command.description() ? [] : [command.name()]),
    ...[...command.registeredArguments, ...command.options]
      .filter(({ description }) => !description)
      .map((input) => `${command.name()} ${input.name()}`),
    ...command.commands.flatMap(undescribed),
  ];
  expect(undescribed(program)).toEqual([]);
});
