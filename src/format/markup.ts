// Tells JSON, XML and web pages by their look. It serves advice and guesses: only a spec's `format` picks a reader.
import type { DocumentFormat } from "../spec/document-path.js";

export const MARKUP_BYTES = 2 ** 14;

const PROLOG = /^(\s*(<\?[^>]*>|<!--((?!-->)[^])*-->))*\s*/;
const HTML = /^<(!doctype\s+html|(html|head|body|title|meta|script|h1|div|p|br)[\s/>])/i;
/** Column names may be in angle brackets too, but then a separator follows the first. */
const ELEMENT = /^<(!DOCTYPE\s|[\p{L}_][^\s<>/]*(\s+[^\s<>=]+\s*=\s*["']|\s*\/>|>\s*<\/?[\p{L}_!]))/u;
const JSON_START = /^(\{\s*("([^"\\]|\\.)*"\s*:|\}\s*$)|\[\s*(\{\s*["}]|\[\s*["\d-]|\]\s*$))/;

export function markupOf(head: Buffer): DocumentFormat | "html" | null {
  // Without its NULs and its byte-order mark, UTF-16 reads as well as UTF-8.
  const text = head.toString("utf8", 0, MARKUP_BYTES).replaceAll("\0", "");
  const start = text.replace(/^\ufffd{2}/, "").trimStart();
  const body = start.replace(PROLOG, "");
  if (HTML.test(body)) return "html";
  if (body.length < start.length || ELEMENT.test(body)) return "xml";
  return JSON_START.test(body) ? "json" : null;
}
