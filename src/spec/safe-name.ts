export const SAFE_NAME = "a name of up to 64 letters and digits, with _ - or . between them";

/** Whether an entity or source so named can stand in a manifest, a feed's name, a path and a link. */
export function isSafeName(name: string): boolean {
  return name.length <= 64 && /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]*$/u.test(name) && !/\.(\.|$)/.test(name);
}
