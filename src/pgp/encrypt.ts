import { ReadableStream } from "node:stream/web";
import { createMessage, encrypt, type Key } from "openpgp";
import { messageOf, UsageError } from "../values/errors.js";
import { partFor, readPgpKeys } from "./keys.js";

export type Encrypt = (content: AsyncIterable<Buffer>, options: { armoured: boolean }) => AsyncIterable<Buffer>;

/** Encrypts for each of a credential's keys that is still good, so that either opens a file during a rotation. */
export async function encrypterFor(credential: string, armouredKeys: string): Promise<Encrypt> {
  const encryptionKeys: Key[] = [];
  let reason = "";
  for (const key of await readPgpKeys(armouredKeys)) {
    await partFor(key, "encrypt", new Date()).then(
      () => encryptionKeys.push(key),
      (error) => (reason = messageOf(error).replace(/\.$/, "")),
    );
  }
  if (encryptionKeys.length === 0) {
    throw new UsageError(
      `Nothing can be encrypted for the PGP key "${credential}": ${reason}. ` +
        `Ask its owner for a new one, and run: gateway creds set ${credential} --file KEY`,
    );
  }
  return async function* (content, { armoured }) {
    const message = await createMessage({ binary: ReadableStream.from(content) });
    const chunks: unknown = await (armoured
      ? encrypt({ message, encryptionKeys })
      : encrypt({ message, encryptionKeys, format: "binary" }));
    for await (const chunk of chunks as AsyncIterable<Uint8Array | string>) yield Buffer.from(chunk);
  };
}
