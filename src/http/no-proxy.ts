import { isIP } from "node:net";
import { hostOf, isInSubnet } from "../system/hosts.js";

/** An entry is `*`, a host with or without a port, a domain (`example.com`, `.example.com`), or `10.0.0.0/8`. */
export function bypassesProxy(noProxy: string[], url: URL): boolean {
  const host = hostOf(url);
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return noProxy.some((written) => {
    const entry = written.toLowerCase();
    if (entry === "*" || entry === host) return true;
    if (entry.includes("/")) return isInSubnet(host, entry);
    const [, name, onlyPort = port] = /^\*?\.?\[?(.*?)\]?(?::(\d+))?$/.exec(entry)!;
    return onlyPort === port && (host === name || (!isIP(host) && host.endsWith(`.${name}`)));
  });
}
