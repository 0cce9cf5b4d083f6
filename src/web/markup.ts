// Text and addresses, made safe for a page.
import { visible } from "../values/visible.js";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** What `<%= %>` writes: never markup, and never a character that hides or turns the text around. */
export function text(value: unknown): string {
  return visible(String(value ?? "")).replace(/[&<>"']/g, (character) => ENTITIES[character]!);
}

export const feedUrl = (feed: string): string => `/feeds/${encodeURIComponent(feed).replace("%40", "@")}`;

type Parameter = string | number | null | undefined;

/** Leaves out the parameters that are not set, and repeats one for each item of a list. */
export function url(path: string, query: Record<string, Parameter | Parameter[]>): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value ? [[name, String(value)] as [string, string]] : [])),
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}
