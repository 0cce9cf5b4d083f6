import { BlockList, isIP } from "node:net";

/** An IPv6 address comes without its brackets. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

/** `subnet` is written `10.0.0.0/8`. An IPv4 address is in its subnet in IPv6 form too. A name is in none. */
export function isInSubnet(host: string, subnet: string): boolean {
  const [network = "", bits] = subnet.split("/");
  if (!isIP(host) || !isIP(network)) return false;
  const familyOf = (address: string) => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const list = new BlockList();
  list.addSubnet(network, Number(bits), familyOf(network));
  return list.check(host, familyOf(host));
}

export function isLoopback(host = ""): boolean {
  return host.toLowerCase() === "localhost" || isInSubnet(host, "127.0.0.0/8") || isInSubnet(host, "::1/128");
}

/** Whether what is sent there stays unread on the way: it goes by HTTPS, or does not leave this machine. */
export const isPrivate = (url: URL): boolean =>
  url.protocol === "https:" || (url.protocol === "http:" && isLoopback(hostOf(url)));
