const MOST_BYTES = 120;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** A sender's text as one harmless part of a path, on any system. A long name keeps its end, and so its extension. */
export function pathPart(name: string): string {
  const characters = [...name.replace(/[^\p{L}\p{M}\p{N}@._+-]/gu, "_")].slice(-MOST_BYTES);
  while (Buffer.byteLength(characters.join("")) > MOST_BYTES) characters.shift();
  const safe = characters.join("").replace(/^\.|\.$/g, "_");
  return safe === "" || WINDOWS_DEVICE.test(safe) ? `_${safe}` : safe;
}
