// A document's bytes, and the encoding in which to read them.
import { isUtf8Name } from "../../spec/encodings.js";
import type { Limits } from "../../spec/limits.js";
import type { Content } from "../bytes/content.js";
import { type Encoding, encodingOf } from "../bytes/encoding.js";
import type { Opening } from "../proof/byte-hash.js";
import type { Source, Syntax } from "./syntax.js";

interface SourceOptions {
  limits: Limits;
  /** How to state another encoding. */
  encodingAdvice: string;
  /** The body's bytes, where the caller needs to see them too. */
  body?: AsyncIterable<Buffer>;
}

/** A byte-order mark decides, then a stated encoding other than UTF-8, and then what the document declares. */
async function documentEncoding(syntax: Syntax, head: Buffer, stated: Encoding): Promise<Encoding> {
  const encoding = await encodingOf(head, stated.name);
  const isOpen = stated.mark.length + encoding.mark.length === 0 && isUtf8Name(encoding.name);
  const declared = isOpen ? syntax.declaredEncoding?.(head) : undefined;
  return declared === undefined ? encoding : encodingOf(head, declared);
}

export async function openSource(
  syntax: Syntax,
  content: Content,
  opening: Pick<Opening, "encoding" | "start" | "firstLine">,
  { limits, encodingAdvice, body = content.from(opening.start) }: SourceOptions,
): Promise<Source> {
  const head = content.head.subarray(opening.start);
  const encoding = await documentEncoding(syntax, head, opening.encoding);
  async function* bytes(): AsyncGenerator<Buffer> {
    let skip = encoding.mark.length;
    for await (const chunk of body) {
      yield chunk.subarray(skip);
      skip = 0;
    }
  }
  const message = `It has bytes that ${encoding.name} does not allow. ${encodingAdvice}`;
  return {
    syntax,
    bytes: bytes(),
    top: encoding.decodeLoosely(head.subarray(encoding.mark.length)),
    encoding,
    badBytes: { code: "encoding", column: null, cause: `not ${encoding.name}`, message },
    firstLine: opening.firstLine,
    limits,
  };
}
