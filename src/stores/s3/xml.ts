// The small XML documents in which S3 answers.
import { SaxesParser } from "saxes";

export interface Element {
  name: string;
  text: string;
  children: Element[];
}

/** Null for anything but a whole document: an answer that was cut short, or a proxy's page. */
export function parseXml(text: string): Element | null {
  const open: Element[] = [{ name: "", text: "", children: [] }];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name }) => {
    const element = { name, text: "", children: [] };
    open.at(-1)!.children.push(element);
    open.push(element);
  });
  parser.on("text", (more) => void (open.at(-1)!.text += more));
  parser.on("closetag", () => void open.pop());
  try {
    // S3 sends spaces while it works on a long request.
    parser.write(text.trimStart()).close();
  } catch {
    return null;
  }
  return open[0]!.children[0] ?? null;
}

export const childrenOf = (element: Element, name: string): Element[] =>
  element.children.filter((child) => child.name === name);

export const textOf = (element: Element | null, name: string): string =>
  element?.children.find((child) => child.name === name)?.text ?? "";
