// JSON: JSON Lines, one array, or the array at `records.path`.
import { documentFormat } from "../document/format.js";
import type { Syntax } from "../document/syntax.js";
import { specForExport } from "./exported.js";
import { countLines, isJsonLines } from "./lines.js";

export const JSON_SYNTAX: Syntax = {
  name: "json",
  opener: /^[[{]/,
  hasRecordPerLine: isJsonLines,
  specFor: specForExport,
  glance: countLines,
  loadParser: async () => (await import("./parser.js")).jsonParser,
};

export const json = documentFormat(JSON_SYNTAX);
