/** A database quotes the value that it stumbled over. These name only places, settings and commands. */
const FREE_OF_DATA =
  /^(Cannot connect|The (credential|gateway|inbox|target|process)|There is no credential|This home|\S+\.(ya?ml|csv)\b)|\bE[A-Z]{4,}:/;

export function withoutValues(message: string): string {
  return FREE_OF_DATA.test(message) ? message : message.replace(/"(?!gateway )[^]*"|(?<!\w)'[^]*'|\([^]*\)/g, "…");
}
