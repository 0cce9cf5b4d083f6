import { createRequire } from "node:module";

export function isEncoding(name: string): boolean {
  if (/^utf-?8$/i.test(name)) return true;
  // iconv-lite knows these too, but they are not character sets.
  if (/^(hex|base64|_internal)$/i.test(name)) return false;
  // Loaded only now, since most homes never need it.
  const iconv: typeof import("iconv-lite") = createRequire(import.meta.url)("iconv-lite");
  return iconv.encodingExists(name);
}
