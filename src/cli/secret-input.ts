// Secrets come from a hidden prompt or from standard input. An argument would show in the process list and the history.
import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { UsageError } from "../values/errors.js";

export async function ask(question: string, { hidden = false } = {}): Promise<string> {
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const lines = createInterface({ input: process.stdin, output, terminal: true });
  if (hidden) process.stderr.write(question);
  try {
    return await new Promise<string>((resolve, reject) => {
      const cancel = () => reject(new UsageError("Cancelled. Nothing was changed."));
      lines.on("close", cancel).question(question).then(resolve, cancel);
    });
  } finally {
    lines.close();
    if (hidden) process.stderr.write("\n");
  }
}

async function readHidden(what: string): Promise<string> {
  if (process.stdin.isTTY) return ask(`${what}: `, { hidden: true });
  return (await text(process.stdin)).replace(/[\r\n]+$/, "");
}

/** It is asked for once, since the key itself tells whether it is right. */
export async function readPassphrase(file: string): Promise<string> {
  const passphrase = await readHidden("Passphrase");
  if (passphrase !== "") return passphrase;
  throw new UsageError(`${file} has a passphrase. Type it at the prompt, or send it to standard input.`);
}

/** `what` is what the prompt calls it: `Password`. Spaces are kept; only the line break that ends it is not. */
export async function readSecret(what: string): Promise<string> {
  const { isTTY } = process.stdin;
  const secret = await readHidden(what);
  if (secret === "") throw new UsageError("Nothing was given. Type it at the prompt, or send it to standard input.");
  if (/[\r\n\0\uFFFD]/.test(secret)) throw new UsageError("Standard input must be one line of UTF-8 text.");
  if (isTTY && (await ask("Once more: ", { hidden: true })) !== secret) {
    throw new UsageError("The two differ. Nothing was changed.");
  }
  return secret;
}
