/** Not by `exit`, which waits for threads that may be in the middle of a long statement. */
export function dieWithParent(): void {
  const die = () => process.kill(process.pid, "SIGKILL");
  if (process.connected) process.on("disconnect", die);
  else die();
}
