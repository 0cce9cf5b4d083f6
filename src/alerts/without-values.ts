import { getSystemErrorMap } from "node:util";

/** A database quotes the value that it stumbled over. These name only places, settings and commands. */
const FREE_OF_DATA =
  /^(Cannot connect|The (credential|gateway|inbox|target|process)|There is no credential|This home|\S+\.(ya?ml|csv)\b)/;
const SYSTEM_CODES = new Set([...getSystemErrorMap().values()].map(([code]) => code));

/** Such as `ENOSPC:`, which quotes only a path. A server's `ERROR:` is not one. */
const isSystemError = (message: string) => message.match(/\bE[A-Z]{4,}(?=:)/g)?.some((code) => SYSTEM_CODES.has(code));

export function withoutValues(message: string): string {
  if (FREE_OF_DATA.test(message) || isSystemError(message)) return message;
  return message.replace(/"(?!gateway )[^]*"|(?<!\w)'[^]*'|\([^]*\)/g, "…");
}
