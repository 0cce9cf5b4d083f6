import { Option, type Command } from "commander";
import type { Role } from "../../operations/users.js";
import { examples, homeOf, wantsJson, whoIsAsking } from "../context.js";
import { print, printJson } from "../output.js";
import { printTable } from "../table.js";

const operations = () => import("../../operations/users.js");

export function addUsersCommands(program: Command): void {
  const users = program.command("users").description("manage who may sign in to the web page");
  const roleHelp = "a viewer sees no record values and changes nothing (default: admin for the first, then viewer)";

  users
    .command("add")
    .description("add a user, or set a new password, from a hidden prompt or standard input")
    .argument("<name>", "the user's name")
    .addOption(new Option("--role <role>", roleHelp).choices(["admin", "viewer"]))
    .addHelpText("after", examples("gateway users add ops --role admin", "gateway users add audit < password.txt"))
    .action(async (name: string, { role }: { role?: Role }, command: Command) => {
      const [{ checkUserName, saveUser }, { readSecret }] = await Promise.all([
        operations(),
        import("../secret-input.js"),
      ]);
      const home = await homeOf(command);
      checkUserName(name);
      const user = await saveUser(home, name, await readSecret("Password"), role, whoIsAsking());
      if (wantsJson(command)) printJson(user);
      else print(`${user.name} can sign in to the page, as ${user.role === "admin" ? "an admin" : "a viewer"}.`);
    });

  users
    .command("list")
    .description("show each user's role")
    .action(async (_, command: Command) => {
      const found = (await operations()).listUsers(await homeOf(command));
      if (wantsJson(command)) return found.forEach(printJson);
      if (found.length === 0) return print('No users. Add one with "gateway users add NAME".');
      printTable(
        ["NAME", "ROLE", "PASSWORD SET"],
        found.map(({ name, role, setAt }) => [name, role, setAt.slice(0, 10)]),
      );
    });

  users
    .command("remove")
    .description("remove a user, who is signed out at once")
    .argument("<name>", "the user's name")
    .action(async (name: string, _, command: Command) => {
      (await operations()).removeUser(await homeOf(command), name, whoIsAsking());
      if (wantsJson(command)) printJson({ name, status: "removed" });
      else print(`The user "${name}" is removed.`);
    });
}
