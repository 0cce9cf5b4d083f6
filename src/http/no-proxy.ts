import { BlockList, isIP } from "node:net";
import { hostOf } from "../db/server-address.js";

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

function isInSubnet(host: string, subnet: string): boolean {
  const [network = "", bits] = subnet.split("/");
  const version = isIP(network);
  if (version === 0 || version !== isIP(host)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}
