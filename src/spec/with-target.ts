// gateway.yaml with another target. Everything else in it stays as it was typed, comments and `${NAME}` too.
import { isMap, isNode, isScalar, parseDocument } from "yaml";
import { asTyped, hideVariables } from "./yaml/environment.js";

/** A setting that is given as undefined is taken out. One that is not given stays. */
export function withTarget(text: string, changes: Partial<Record<"url" | "creds" | "distributed", string>>): string {
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const hidden = hideVariables(text.replaceAll("\r\n", "\n"));
  const { contents } = parseDocument(hidden, { schema: "failsafe" });
  const pair = isMap(contents) && contents.items.find(({ key }) => isScalar(key) && key.value === "target");
  const start = pair ? pair.key.range[0] : hidden.length;
  const end = pair && isNode(pair.value) ? pair.value.range[1] : start;

  const setting = parseDocument(pair ? hidden.slice(start, end) : "target:", { schema: "failsafe" });
  if (!isMap(setting.get("target", true))) setting.set("target", setting.createNode({}));
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) setting.deleteIn(["target", name]);
    else setting.setIn(["target", name], hideVariables(value));
  }
  const written = setting.toString({ lineWidth: 0 });
  const before = hidden.slice(0, start);
  const edited = pair
    ? before + (hidden[end - 1] === "\n" ? written : written.trimEnd()) + hidden.slice(end)
    : `${before}${before === "" || before.endsWith("\n") ? "" : "\n"}${written}`;
  return asTyped(edited).replaceAll("\n", lineEnd);
}
