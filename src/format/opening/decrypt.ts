// Opens a PGP file. One that cannot be opened is the file's problem, and its content is never kept.
import { statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { pgpFormOf } from "../../pgp/framing.js";
import { openPgp } from "../../pgp/open.js";
import { MOST_CLEAR_SIGNED_BYTES, PgpRefusal, type PgpSignature } from "../../pgp/refusal.js";
import type { Limits } from "../../spec/limits.js";
import { linkOrCopy } from "../../system/file-tree.js";
import { problem, type Problem } from "../../values/problem.js";
import type { ExtractFile } from "../extract.js";
import { signatureInWords } from "../proof/pgp-signature.js";
import { overLimit, sizeText } from "../unreadable.js";
import { DECRYPTED, decryptedNames, SIGNATURES } from "./folders.js";
import { mostOpenedBytes, type Open, type Opening } from "./opening.js";

/** A sender may sign a file, and encrypt the result in a second step. */
const MOST_LAYERS = 2;

export const decryptFile: Open = async (file, opening) => {
  const { limits } = opening.home.settings;
  const keyring = opening.home.keyring();
  const mostBytes = mostOpenedBytes(statSync(file.path).size, limits);
  const signatures: PgpSignature[] = [];
  let { path } = file;
  let wasEncrypted = false;
  try {
    for (let form = pgpFormOf(path), layers = 0; form; form = pgpFormOf(path)) {
      if (++layers > MOST_LAYERS)
        return refused("too many layers", "It is wrapped in PGP more than twice. Have it signed and encrypted once.");
      const [input, output] = [path, (path = opening.scratch())];
      const layer = await openPgp({ input, form, output, keyring, mostBytes });
      wasEncrypted ||= layer.wasEncrypted;
      signatures.push(...layer.signatures);
    }
  } catch (error) {
    if (!(error instanceof PgpRefusal)) throw error;
    const earlier = error.kind === "no-key" ? await earlierOpening(file, opening) : [];
    return earlier.length > 0 ? earlier : problemOf(error, keyring.missing, mostBytes, limits);
  }
  if (!wasEncrypted && !signatures.some(({ signer }) => signer)) return unproved(signatures);

  const content = { name: DECRYPTED + file.name, path };
  if (signatures.length === 0) return [content];
  const found = { name: SIGNATURES + file.name, path: opening.scratch() };
  await writeFile(found.path, `${JSON.stringify(signatures)}\n`, { flush: true });
  return [found, content];
};

/** A file that was opened before its key was retired can still be retried, or joined by a late part. */
async function earlierOpening({ name }: ExtractFile, { contents, scratch }: Opening): Promise<ExtractFile[]> {
  const kept = decryptedNames(name).flatMap((wanted) => contents.find((file) => file.name === wanted) ?? []);
  if (kept.at(-1)?.name !== DECRYPTED + name) return [];
  const copies = kept.map((file) => ({ name: file.name, path: scratch() }));
  for (const [at, { path }] of copies.entries()) await linkOrCopy(kept[at]!.path, path);
  return copies;
}

const refused = (cause: string, message: string) => problem("pgp-failed", message, { cause });

/** Without encryption, only a good signature shows that a file is as it was sent. */
function unproved([first]: PgpSignature[]): Problem {
  if (!first)
    return refused(
      "not protected",
      "It is a PGP file, but neither encrypted nor signed. Have it sent as one of those, or plain.",
    );
  const advice = first.flaw
    ? "Have it signed with SHA-256 and a key that is in force. If the key has been extended, store it again and retry."
    : 'Store the sender\'s public key with "gateway creds set NAME --file KEY", and retry.';
  return refused(
    "signature not checked",
    `It is ${signatureInWords(first)}, so nothing shows that it is unaltered. ${advice}`,
  );
}

function problemOf({ kind, keyIds }: PgpRefusal, missing: string[], mostBytes: number, limits: Limits): Problem {
  switch (kind) {
    case "damaged": {
      const message =
        "The PGP file does not pass its own check: it was altered or cut short, or holds more than one message. " +
        "Have it sent again, in binary mode.";
      return problem("hash-mismatch", message, { cause: "altered PGP file" });
    }
    case "no-key": {
      const name = missing[0] ?? "NAME";
      const finding = `It is encrypted for the PGP key ${keyIds.slice(0, 5).join(" and ")}, which is none of pgp.keys in gateway.yaml.`;
      const listing =
        missing.length > 0 ? `. pgp.keys names "${name}", and there is no such credential` : ", add NAME to pgp.keys";
      return refused(
        "no key",
        `${finding} If that key is yours, store it with "gateway creds set ${name} --file KEY"${listing}. ` +
          "Then retry. If it is not, have the file encrypted for your public key.",
      );
    }
    case "password":
      return refused(
        "encrypted with a password",
        "It is encrypted with a password. Have it encrypted for your public PGP key.",
      );
    case "no-integrity":
      return refused(
        "not protected",
        "It is encrypted in PGP's old form, in which a change cannot be detected. " +
          "Have the sender turn on integrity protection (MDC), or use a newer program.",
      );
    case "not-a-message":
      return refused(
        "not a message",
        'It is a PGP key or a detached signature, and holds no data. Have data signed within its file, as "gpg --sign" does.',
      );
    case "too-large": {
      const setting = mostBytes === limits.fileBytes ? "fileBytes" : "unpackRatio";
      return overLimit(`The PGP file holds more than ${sizeText(mostBytes)}.`, setting).problem;
    }
    case "too-large-clear-signed":
      return refused(
        "clear-signed and large",
        `A clear-signed file may have ${sizeText(MOST_CLEAR_SIGNED_BYTES)} at most. Have it signed with "gpg --sign".`,
      );
  }
}
