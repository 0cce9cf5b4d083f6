import type { Progress } from "../operations/run.js";
import { visible } from "../values/visible.js";

/** A smaller file loads before a bar could be read. */
const SHOWN_FROM_BYTES = 8 * 2 ** 20;

/** A bar on standard error for a long load, if that is a terminal. `clear` makes room for other output. */
export async function progressBar(): Promise<{ onProgress?(progress: Progress): void; clear(): void }> {
  if (!process.stderr.isTTY) return { clear() {} };
  const { SingleBar } = (await import("cli-progress")).default;
  const format = "{bar} {percentage}%  {stage} {file}";
  const bar = new SingleBar({ format, barsize: 30, clearOnComplete: true, linewrap: true, barIncompleteChar: "·" });
  let shown: number | null = null;

  function clear(): void {
    if (shown !== null) bar.stop();
    shown = null;
  }

  function onProgress({ id, file, size, stage, share }: Progress): void {
    // Of files that load side by side, the first keeps the bar.
    if (size < SHOWN_FROM_BYTES || (shown ?? id) !== id) return;
    if (stage === "done") return clear();
    const words = { stage, file: visible(file).slice(0, 30) };
    if (shown === null) bar.start(1, share, words);
    else bar.update(share, words);
    shown = id;
  }

  return { onProgress, clear };
}
