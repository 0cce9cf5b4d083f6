// XML: the elements at `records.path`.
import { isEncoding } from "../../spec/encodings.js";
import { problem } from "../../values/problem.js";
import { quoted } from "../../values/text.js";
import { documentFormat } from "../document/format.js";
import type { Syntax } from "../document/syntax.js";
import { Unreadable } from "../unreadable.js";
import { glanceAtLastTag } from "./last-tag.js";

const DECLARATION = /^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)["']/;

function declaredEncoding(head: Buffer): string | undefined {
  const start = head.toString("latin1", 0, 1024);
  if (start.startsWith("<\0?\0")) return "utf-16le";
  if (start.startsWith("\0<\0?")) return "utf-16be";
  const name = DECLARATION.exec(start)?.[1]!.toLowerCase();
  // .NET declares UTF-16 in any text that was first a string. Had it been true, it could not have been read here.
  if (name === undefined || /^(utf|ucs)-?(16|32|2|4)/.test(name)) return undefined;
  if (isEncoding(name)) return name;
  const message = `The document declares the encoding ${quoted(name)}, which is not known. State its "encoding" in the spec, or have it sent as UTF-8.`;
  throw new Unreadable(problem("encoding", message, { cause: "unknown encoding" }));
}

export const XML: Syntax = {
  name: "xml",
  opener: /^</,
  declaredEncoding,
  glance: glanceAtLastTag,
  loadParser: async () => (await import("./parser.js")).xmlParser,
};

export const xml = documentFormat(XML);
