import { InvalidArgumentError, Option, type Command } from "commander";
import type { TokenOptions } from "../../operations/tokens.js";
import { dateArgument } from "../arguments.js";
import { examples, homeOf, wantsJson, whoIsAsking } from "../context.js";
import { print, printJson } from "../output.js";
import { printTable } from "../table.js";

const operations = () => import("../../operations/tokens.js");

const COLOURS = { ok: "green", expiring: "yellow", expired: "red" } as const;

function entitiesArgument(text: string, before: string[] = []): string[] {
  const entities = text.split(",").map((entity) => entity.trim());
  if (entities.includes("")) throw new InvalidArgumentError("Give entities with commas between them, such as A,B.");
  return [...before, ...entities];
}

export function addTokensCommands(program: Command): void {
  const tokens = program.command("tokens").description("manage the tokens with which programs call the API");
  const roleHelp = "a sender uploads files; a viewer only reads, and sees no record values";

  tokens
    .command("add")
    .description("create a token and print it; it is never shown again")
    .argument("<name>", "a name for the token, such as the system that will use it")
    .addOption(new Option("--role <role>", roleHelp).choices(["sender", "viewer"]).makeOptionMandatory())
    .option(
      "--entities <entities>",
      "the only entities that it may send or see, separated by commas (default: all)",
      entitiesArgument,
    )
    .option("--expires <date>", "its last day; an alert goes out 14 days before (default: never)", dateArgument)
    .addHelpText(
      "after",
      examples(
        "gateway tokens add billing --role sender --entities INVOICE,PAYMENT --expires 2030-12-31",
        "gateway tokens add scheduler --role viewer",
      ),
    )
    .action(async (name: string, options: TokenOptions, command: Command) => {
      const added = (await operations()).addToken(await homeOf(command), name, options, whoIsAsking());
      if (wantsJson(command)) printJson(added);
      else print(added.token);
    });

  tokens
    .command("list")
    .description("show each token's role, entities, expiry and last use")
    .action(async (_, command: Command) => {
      const found = (await operations()).listTokens(await homeOf(command));
      if (wantsJson(command)) return found.forEach(printJson);
      if (found.length === 0) return print('No tokens. Add one with "gateway tokens add NAME --role sender".');
      printTable(
        ["NAME", "ROLE", "ENTITIES", "STATUS", "EXPIRES", "LAST USED"],
        found.map(({ name, role, entities, status, expires, lastUsed }) => [
          name,
          role,
          entities?.join(",") ?? "all",
          { text: status, colour: COLOURS[status] },
          expires,
          lastUsed,
        ]),
      );
    });

  tokens
    .command("revoke")
    .description("revoke a token, with immediate effect")
    .argument("<name>", "the token's name")
    .action(async (name: string, _, command: Command) => {
      (await operations()).revokeToken(await homeOf(command), name, whoIsAsking());
      if (wantsJson(command)) printJson({ name, status: "revoked" });
      else print(`The token "${name}" is revoked.`);
    });
}
