import { crc32 } from "node:zlib";

/** A launch script that starts no agent. */
export function launchScript(url: string): string {
  return `#!/bin/sh
# From the pulumi-pentest sandbox. It scans nothing: it only tells the sandbox that the agent started.
exec curl -fsS --noproxy '*' -X POST '${url}'
`;
}

/** A ZIP archive with one stored file. */
export function reportArchive(opId: string): Buffer {
  const name = Buffer.from("README.txt");
  const content = Buffer.from(`Invented report for the sandbox op ${opId}. Nothing was scanned.\n`);
  const u16 = (value: number): Buffer => Buffer.from([value & 255, value >>> 8]);
  const u32 = (value: number): Buffer => Buffer.concat([u16(value & 0xffff), u16(value >>> 16)]);
  // Version, flags, method, time and date (1980-01-01), checksum, both sizes, lengths of name and extra.
  const entry = [
    ...[10, 0, 0, 0, 33].map(u16),
    ...[crc32(content), content.length, content.length].map(u32),
    u16(name.length),
    u16(0),
  ];
  const local = Buffer.concat([u32(0x04034b50), ...entry, name, content]);
  const central = Buffer.concat([u32(0x02014b50), u16(10), ...entry, Buffer.alloc(14), name]);
  const end = Buffer.concat([
    u32(0x06054b50),
    ...[0, 0, 1, 1].map(u16),
    u32(central.length),
    u32(local.length),
    u16(0),
  ]);
  return Buffer.concat([local, central, end]);
}
