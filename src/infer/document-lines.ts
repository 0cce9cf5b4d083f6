// The lines of an inferred spec that say how JSON or XML is laid out.
import { listed } from "../values/words.js";
import type { DocumentLayout } from "./documents.js";
import type { Line } from "./yaml-text.js";

const MOST_SHOWN = 8;

export function documentLines({ format, path, hasExtras }: DocumentLayout, encoding: string | undefined): Line[] {
  return [
    { name: "format", value: format },
    { name: "records", value: path === undefined ? undefined : { path } },
    { name: "encoding", value: encoding },
    { name: "extraColumns", value: hasExtras ? "ignore" : undefined, note: "some of each record is not loaded" },
  ];
}

export function documentRemarks({ format, otherPaths, lists, around, flaws }: DocumentLayout): string[] {
  const first = format === "json" ? "[0]" : "[1]";
  return [
    otherPaths.length > 0 &&
      `If the records lie elsewhere, add --records with one of: ${listed(otherPaths, MOST_SHOWN)}`,
    lists.length > 0 && `These hold several values, and are not loaded: ${listed(lists, MOST_SHOWN)}`,
    lists.length > 0 && `  To take one, give a column its path, with ${first} for the first.`,
    around.length > 0 && `A column may also have the path of a value around the records: ${listed(around, MOST_SHOWN)}`,
    ...flaws,
  ].filter((line) => line !== false);
}
