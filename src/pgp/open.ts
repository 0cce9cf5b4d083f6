// Decrypts a PGP file and checks its signatures. Its content is proved only at its end, so it goes to a file first.
import { createReadStream } from "node:fs";
import { open, readFile, stat, type FileHandle } from "node:fs/promises";
import * as openpgp from "openpgp";
import { messageOf } from "../values/errors.js";
import { unarmoured } from "./armour.js";
import { ENCRYPTED_TAGS, type PgpForm } from "./framing.js";
import { fingerprintOf, readPgpKeys } from "./keys.js";
import { MOST_CLEAR_SIGNED_BYTES, PgpRefusal, type PgpSignature } from "./refusal.js";
import { withStreaming, type Streaming } from "./streamed-packets.js";

/** Each is a credential's armoured keys. */
export interface Keyring {
  decrypting: string[];
  verifying: string[];
}

export interface Opened {
  wasEncrypted: boolean;
  signatures: PgpSignature[];
}

interface Opening {
  input: string;
  form: PgpForm;
  /** After a failure it may hold unproved bytes, and the caller removes it. */
  output: string;
  keyring: Keyring;
  mostBytes: number;
}

const CHUNK_BYTES = 2 ** 18;
/** A sender's clock may be ahead of ours. */
const CLOCK_SLACK_MS = 24 * 3_600_000;

/** Reading a key and checking its own signatures takes longer than opening a small file. */
const keysRead = new Map<string, Promise<openpgp.Key[]>>();

async function keysOf(texts: string[]): Promise<openpgp.Key[]> {
  for (const text of texts) if (!keysRead.has(text)) keysRead.set(text, readPgpKeys(text));
  return (await Promise.all(texts.map((text) => keysRead.get(text)!))).flat();
}

/** Throws a `PgpRefusal` unless `output` then holds the whole content, unaltered as far as the keys can tell. */
export async function openPgp(opening: Opening): Promise<Opened> {
  if (opening.form === "other-armour") throw new PgpRefusal("not-a-message");
  const decrypting = (await keysOf(opening.keyring.decrypting)) as openpgp.PrivateKey[];
  const keys = { decrypting, verifying: await keysOf(opening.keyring.verifying) };
  const input = createReadStream(opening.input, { highWaterMark: CHUNK_BYTES });
  input.on("error", () => {});
  const output = await open(opening.output, "w").catch((error) => Promise.reject((input.destroy(), error)));
  try {
    const opened = await (opening.form === "clear-signed"
      ? openClearSigned(opening.input, output, keys.verifying)
      : withStreaming(opening.form === "armoured" ? unarmoured(input) : input, (streaming) =>
          openMessage(streaming, output, keys, opening.mostBytes),
        ));
    await output.sync();
    return opened;
  } catch (error) {
    // The library wraps the disk's errors in its own.
    if (input.errored && "syscall" in input.errored) throw input.errored;
    if (error instanceof PgpRefusal || "syscall" in Object(error)) throw error;
    // Its reasons are not passed on. How an altered file fails can tell its sender something of the content.
    throw new PgpRefusal("damaged");
  } finally {
    input.destroy();
    await output.close();
  }
}

async function openMessage(
  { config, input, writing }: Streaming,
  output: FileHandle,
  keys: { decrypting: openpgp.PrivateKey[]; verifying: openpgp.Key[] },
  mostBytes: number,
): Promise<Opened> {
  const message = await openpgp.readMessage({ binaryMessage: input, config });
  const wasEncrypted = message.packets.filterByTag(...ENCRYPTED_TAGS).length > 0;
  const options = { message, config, verificationKeys: keys.verifying, format: "binary", date: latestNow() } as const;
  const { data, signatures } = await (wasEncrypted
    ? openpgp.decrypt({ ...options, ...(await keysFor(message, keys.decrypting)) })
    : openpgp.verify(options));

  let [pending, pendingBytes, total]: [Uint8Array[], number, number] = [[], 0, 0];
  for await (const chunk of data as AsyncIterable<Uint8Array>) {
    if ((total += chunk.length) > mostBytes) throw new PgpRefusal("too-large");
    pending.push(chunk);
    if ((pendingBytes += chunk.length) < CHUNK_BYTES) continue;
    await writing(output.writeFile(Buffer.concat(pending)));
    [pending, pendingBytes] = [[], 0];
  }
  await writing(output.writeFile(Buffer.concat(pending)));
  return { wasEncrypted, signatures: await checked(signatures, keys.verifying) };
}

const latestNow = () => new Date(Date.now() + CLOCK_SLACK_MS);
const hexOf = (id: openpgp.KeyID) => id.toHex().toUpperCase();

/** What `decrypt` needs for this message. */
async function keysFor(message: openpgp.Message<Uint8Array>, decryptionKeys: openpgp.PrivateKey[]) {
  if (message.packets.filterByTag(openpgp.enums.packet.symmetricallyEncryptedData).length > 0)
    throw new PgpRefusal("no-integrity");
  const wanted = message.getEncryptionKeyIDs().map(hexOf);
  if (wanted.length === 0) throw new PgpRefusal("password");
  const ours = decryptionKeys.flatMap((key) => key.getKeyIDs().map(hexOf));
  if (wanted.some((id) => ours.includes(id))) return { decryptionKeys };
  // A sender may hide whom a file is for, by an id of zeros. Only trying each key can then tell.
  const isHidden = wanted.some((id) => /^0+$/.test(id));
  const found = isHidden ? await openpgp.decryptSessionKeys({ message, decryptionKeys }).catch(() => []) : [];
  if (found.length === 0) throw new PgpRefusal("no-key", wanted);
  return { sessionKeys: found as openpgp.SessionKey[] };
}

/** Its content is the text that the signature covers: lines end in LF, and have no spaces or tabs at their ends. */
async function openClearSigned(input: string, output: FileHandle, verificationKeys: openpgp.Key[]): Promise<Opened> {
  if ((await stat(input)).size > MOST_CLEAR_SIGNED_BYTES) throw new PgpRefusal("too-large-clear-signed");
  const cleartextMessage = (await readFile(input, "utf8")).replace(/^\ufeff/, "");
  const [, after, ...more] = cleartextMessage.split(/^-----END PGP SIGNATURE-----/m);
  if (after?.trim() !== "" || more.length > 0) throw new PgpRefusal("damaged");
  const message = await openpgp.readCleartextMessage({ cleartextMessage });
  const { data, signatures } = await openpgp.verify({ message, verificationKeys, date: latestNow() });
  await output.writeFile(`${data}\n`);
  return { wasEncrypted: false, signatures: await checked(signatures, verificationKeys) };
}

async function checked(
  signatures: { keyID: openpgp.KeyID; verified: Promise<true> }[],
  keys: openpgp.Key[],
): Promise<PgpSignature[]> {
  return Promise.all(
    signatures.map(async ({ keyID, verified }) => {
      const keyId = hexOf(keyID);
      // The library checks with the first key that has the id.
      const key = keys.find((each) => each.getKeys(keyID).length > 0);
      if (!key) return { keyId };
      const flaw = await verified.then(() => null, messageOf);
      if (flaw === null) return { keyId, signer: fingerprintOf(key) };
      if (/did not match|verification failed|does not match/i.test(flaw)) throw new PgpRefusal("damaged");
      return { keyId, flaw: flaw.split(": ").slice(-1)[0]!.replace(/\.$/, "") };
    }),
  );
}
