// Whether a large document is all there, told without parsing it. An inbox asks this of each file before it is read.
import type { Content } from "../bytes/content.js";
import type { Glance, ReadRequest } from "../record-format.js";
import { Unreadable } from "../unreadable.js";
import { openSource } from "./source.js";
import type { Syntax } from "./syntax.js";

export async function glanceAt(
  syntax: Syntax,
  content: Content,
  { extract, opening, limits }: Pick<ReadRequest, "extract" | "opening" | "limits">,
): Promise<Glance | null> {
  try {
    return await syntax.glance(
      await openSource(syntax, content, opening, { limits, encodingAdvice: "" }),
      extract.spec,
    );
  } catch (error) {
    if (error instanceof Unreadable) return null;
    throw error;
  }
}
