// The page's passwords are kept as scrypt hashes. Each names its cost, so that the cost can rise later.
import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";

const COST = [2 ** 15, 8, 3];
const SALT_BYTES = 16;
const KEY_BYTES = 32;

function derive(password: string, salt: Buffer, [N, r, p]: number[]): Promise<Buffer> {
  // A phone and a terminal may compose the same accented letter differently.
  const text = password.normalize("NFKC");
  return new Promise((resolve, reject) =>
    scrypt(text, salt, KEY_BYTES, { N, r, p, maxmem: 2 ** 28 }, (error, key) => (error ? reject(error) : resolve(key))),
  );
}

const spelt = (salt: Buffer, key: Buffer) => ["scrypt", COST, salt.toString("hex"), key.toString("hex")].join("$");

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(SALT_BYTES);
  return spelt(salt, await derive(password, salt, COST));
}

/** Without a hash it takes as long, so that the time does not tell which users there are. */
export async function isPassword(password: string, hash = spelt(randomBytes(SALT_BYTES), randomBytes(KEY_BYTES))) {
  const [, cost, salt, key] = hash.split("$");
  const derived = await derive(password, Buffer.from(salt!, "hex"), cost!.split(",").map(Number));
  return timingSafeEqual(derived, Buffer.from(key!, "hex"));
}
