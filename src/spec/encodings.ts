import { createRequire } from "node:module";

export const isUtf8Name = (name: string): boolean => /^utf-?8$/i.test(name);

export function isEncoding(name: string): boolean {
  if (isUtf8Name(name)) return true;
  // iconv-lite knows these too, but they are not character sets.
  if (/^(hex|base64|_internal)$/i.test(name)) return false;
  // Loaded only now, since most homes never need it.
  const iconv: typeof import("iconv-lite") = createRequire(import.meta.url)("iconv-lite");
  return iconv.encodingExists(name);
}
