/** How names in a spec are compared, and what they become in tables: `GICS Sector` is `gics_sector`. */
export function sqlName(name: string): string {
  return name
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");
}

/** How a file's column names are compared. The signs stay, since `Margin %` is not `Margin`. */
export function looseName(name: string): string {
  return sqlName(name) + signsIn(name).sort().join("");
}

/** The characters besides letters and digits that change what a name means. */
export function signsIn(name: string): string[] {
  return name.normalize("NFKC").match(/[%#\p{Sc}]/gu) ?? [];
}
