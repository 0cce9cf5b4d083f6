// Takes the armour off a message. The library would hold the rest of a damaged one in memory, and would pass over a
// second message in silence.
import { PgpRefusal } from "./refusal.js";

const HEADERS = /^[^]*?-----BEGIN PGP MESSAGE-----[ \t\r]*\n(?:[\w-]+:.*\r?\n)*/;
/** The padding, the optional checksum and the last line. The checksum adds nothing to a message's own proof. */
const ENDING = /^={0,2}\s*(?:=[\w+/]{4}\s*)?-----END PGP MESSAGE-----\s*$/;
const MOST_ENDING = 4096;

/** The first chunk must hold the headers. */
export async function* unarmoured(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pending: string | undefined;
  let ending: string | undefined;
  for await (const chunk of chunks) {
    const text = chunk.toString("latin1");
    if (ending !== undefined) {
      if ((ending += text).length > MOST_ENDING) break;
      continue;
    }
    const body = pending === undefined ? text.replace(HEADERS, "") : pending + text;
    const end = body.search(/[^A-Za-z\d+/\s]/);
    if (end >= 0) ending = body.slice(end);
    const digits = (end < 0 ? body : body.slice(0, end)).replace(/\s+/g, "");
    const whole = end < 0 ? digits.length - (digits.length % 4) : digits.length;
    pending = digits.slice(whole);
    yield Buffer.from(digits.slice(0, whole), "base64");
  }
  if (ending === undefined || ending.length > MOST_ENDING || !ENDING.test(ending)) throw new PgpRefusal("damaged");
}
