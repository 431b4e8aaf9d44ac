import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { FetchError } from './transport.ts';

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

export const systemResolver: Resolver = (hostname) => lookup(hostname, { all: true });

// From IANA's registries of special-purpose addresses (RFC 6890).
const PRIVATE_IPV4 = [
  ['0.0.0.0', 8],
  ['10.0.0.0', 8],
  ['100.64.0.0', 10],
  ['127.0.0.0', 8],
  ['169.254.0.0', 16],
  ['172.16.0.0', 12],
  ['192.0.0.0', 24],
  ['192.168.0.0', 16],
  ['198.18.0.0', 15],
  ['224.0.0.0', 3],
] as const;
const PRIVATE_IPV6 = [
  ['::', 96],
  ['64:ff9b:1::', 48],
  ['fc00::', 7],
  ['fe80::', 9],
  ['ff00::', 8],
] as const;

const PRIVATE = new BlockList();
for (const [network, bits] of PRIVATE_IPV6) PRIVATE.addSubnet(network, bits, 'ipv6');
for (const [network, bits] of PRIVATE_IPV4) {
  PRIVATE.addSubnet(network, bits, 'ipv4');
  // A NAT64 gateway leads to the IPv4 address inside (RFC 6052). BlockList sees through ::ffff: by itself.
  PRIVATE.addSubnet(`64:ff9b::${network}`, 96 + bits, 'ipv6');
}

/** Whether an address, or a name that needs no look-up (RFC 6761), is private, loopback or link-local. */
export function isPrivateLiteral(hostname: string): boolean {
  const family = isIP(hostname);
  if (family === 0) return /(^|\.)localhost\.?$/.test(hostname);
  return PRIVATE.check(hostname, family === 4 ? 'ipv4' : 'ipv6');
}

/** A name that cannot be looked up here is not private: a proxy may still know it. */
export async function isPrivateHost(hostname: string, resolve: Resolver = systemResolver): Promise<boolean> {
  if (isPrivateLiteral(hostname)) return true;
  return isIP(hostname) === 0 && holdsPrivate(await resolve(hostname).catch(() => []));
}

export function privateAddressError(hostname: string): FetchError {
  return new FetchError(
    'private-address',
    `${hostname} is a private address, which a crawl may reach only if all its start requests were for private hosts. ` +
      'To allow it anyway, set ALLOW_PRIVATE_ADDRESSES.',
  );
}

/** A socket's look-up. The socket gets the very addresses that were checked, so a second answer cannot differ. */
export function lookupFor(resolve: Resolver, allowPrivate: boolean): LookupFunction {
  return (hostname, _options, callback) => {
    resolve(hostname).then(
      (addresses) =>
        callback(!allowPrivate && holdsPrivate(addresses) ? privateAddressError(hostname) : null, addresses),
      (error) => callback(error, []),
    );
  };
}

function holdsPrivate(addresses: readonly LookupAddress[]): boolean {
  return addresses.some(({ address }) => isPrivateLiteral(address));
}
