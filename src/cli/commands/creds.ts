import type { Command } from "commander";
import type { CredentialView } from "../../operations/credentials.js";
import { dateArgument } from "../arguments.js";
import { examples, homeOf, wantsJson, whoIsAsking } from "../context.js";
import { EXIT, raiseExit } from "../exit-status.js";
import { print, printJson, warn } from "../output.js";
import { printTable } from "../table.js";

const operations = () => import("../../operations/credentials.js");

interface SetOptions {
  user?: string;
  expires?: string;
}

export function addCredsCommands(program: Command): void {
  const creds = program.command("creds").description("store passwords, SSH keys and PGP keys, encrypted");

  creds
    .command("set")
    .description("store a secret, from a hidden prompt or standard input; it takes effect at once")
    .argument("[name]", "the name by which gateway.yaml, a job or a spec refers to it", "proxy")
    .option("--file <key>", "store this SSH or PGP key; the secret is then its passphrase, if it has one")
    .option("--user <user>", "the user name (default: the one that is already stored)")
    .option("--expires <date>", "when the secret expires; an alert goes out 14 days before", dateArgument)
    .addHelpText(
      "after",
      examples(
        "gateway creds set --user svc_gateway",
        "gateway creds set core --user etl < password.txt",
        "gateway creds set our-key --file private.asc < passphrase.txt",
      ),
    )
    .action((name: string, { file, ...options }: SetOptions & { file?: string }, command: Command) =>
      file === undefined ? set(name, options, command) : setKey(name, { file, ...options }, command),
    );

  creds.command("list").description("show each credential's user, age and expiry").action(list);

  creds
    .command("test")
    .description("sign in once with a credential, even one that was refused")
    .argument("[name]", "the credential", "proxy")
    .action(async (name: string, _, command: Command) => {
      const tested = await (await operations()).testCredential(await homeOf(command), name);
      const hasFailed = tested.result === "refused" || tested.result === "unreachable";
      if (wantsJson(command)) printJson(tested);
      else (hasFailed ? warn : print)(tested.message);
      if (hasFailed) raiseExit(EXIT.fault);
    });

  creds
    .command("remove")
    .description("delete a credential")
    .argument("<name>", "the credential's name")
    .action(async (name: string, _, command: Command) => {
      (await operations()).removeCredential(await homeOf(command), name, whoIsAsking());
      if (wantsJson(command)) printJson({ name, status: "removed" });
      else print(`The credential "${name}" is removed.`);
    });
}

async function set(name: string, options: SetOptions, command: Command) {
  const [{ findCredential, saveCredential }, { ask, readSecret }] = await Promise.all([
    operations(),
    import("../secret-input.js"),
  ]);
  const home = await homeOf(command);
  const isNew = options.user === undefined && !findCredential(home, name);
  const user = isNew && process.stdin.isTTY ? (await ask("User (none for a key or token): ")).trim() : options.user;
  const saved = saveCredential(home, name, await readSecret("Secret"), { ...options, user }, whoIsAsking());
  if (wantsJson(command)) return printJson(saved);
  print(`The credential "${saved.name}" is set, ${saved.user ? `for the user ${saved.user}` : "without a user"}.`);
  print(`To try it: gateway creds test ${saved.name}`);
}

async function setKey(name: string, options: SetOptions & { file: string }, command: Command) {
  const [{ kindInWords, saveKey }, { readPassphrase }] = await Promise.all([
    operations(),
    import("../secret-input.js"),
  ]);
  const askPassphrase = () => readPassphrase(options.file);
  const saved = await saveKey(await homeOf(command), name, options, askPassphrase, whoIsAsking());
  if (wantsJson(command)) return printJson(saved);
  const { user, expires, fingerprints } = saved;
  print(`The credential "${saved.name}" is set to ${kindInWords(saved)}${user ? `, for the user ${user}` : ""}.`);
  for (const fingerprint of fingerprints) print(`Fingerprint: ${fingerprint}`);
  if (expires) print(`It ${saved.status === "expired" ? "expired" : "expires"} on ${expires}.`);
  if (saved.kind === "ssh-key" && !user) warn("It has no user to sign in as. Set it again with --user USER.");
}

async function list(_: unknown, command: Command) {
  const credentials = (await operations()).listCredentials(await homeOf(command));
  if (wantsJson(command)) return credentials.forEach(printJson);
  if (credentials.length === 0) return print('No credentials. Add one with "gateway creds set".');
  const colourOf = ({ status }: CredentialView) =>
    status === "ok" ? "green" : status === "expiring" ? "yellow" : "red";
  printTable(
    ["NAME", "KIND", "USER", "STATUS", "DAYS OLD", "EXPIRES"],
    credentials.map((each) => [
      each.name,
      each.kind,
      each.user,
      { text: each.status, colour: colourOf(each) },
      each.ageDays,
      each.expires,
    ]),
  );
}
