/** How names are compared, and what they become in tables: `GICS Sector` is `gics_sector`. */
export function sqlName(name: string): string {
  return name
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");
}
