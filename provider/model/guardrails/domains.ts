import { domainToASCII } from "node:url";

/** One spelling for each domain, or `undefined` for anything more than a domain, such as a URL or two of them. */
export function domainOf(text: string): string | undefined {
  const name = text.trim().replace(/\.$/, "");
  const isPlain = name.split(".").every((label) => /^[\p{L}\p{M}\p{N}_-]+$/u.test(label));
  return (isPlain && domainToASCII(name)) || undefined;
}

/** Whether a domain is one of `allowed`, or a subdomain of one. */
export function isWithin(text: string, allowed: readonly string[]): boolean {
  const domain = domainOf(text);
  return domain !== undefined && allowed.some((parent) => `.${domain}`.endsWith(`.${parent}`));
}
