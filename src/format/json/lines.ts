// JSON Lines is told from other JSON, since there a line that is broken spoils no other.

function isValid(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Whether the first line is a whole object, or is broken and has another object below it. */
export function isJsonLines(head: string): boolean {
  const [, first, next] = /^\s*(\{[^\r\n]*)[\r\n]\s*(\S?)/.exec(head) ?? [];
  return first !== undefined && (isValid(first) || (next === "{" && !/[[,:]$/.test(first.trimEnd())));
}
