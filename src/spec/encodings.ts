import { createRequire } from "node:module";
import { isEbcdic } from "./ebcdic.js";

export const isUtf8Name = (name: string): boolean => /^utf-?8$/i.test(name);

export function isEncoding(name: string): boolean {
  if (isUtf8Name(name) || isEbcdic(name)) return true;
  // iconv-lite knows these too, but they are not character sets.
  if (/^(hex|base64|_internal)$/i.test(name)) return false;
  return iconv().encodingExists(name);
}

/** Loaded only when it is called, since most homes never need it. */
export const iconv = (): typeof import("iconv-lite") => createRequire(import.meta.url)("iconv-lite");
