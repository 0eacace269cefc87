/** Where a server is, and how each side proves itself to the other. */

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";

import { credentials, Metadata, type ChannelCredentials } from "@grpc/grpc-js";

import { InvalidArgument } from "./errors.js";
import { TOKEN_LENGTH } from "./generated/limits.js";
import { checkedText, mismatch } from "./wire.js";

/** `true` trusts the public authorities; a path trusts the certificates in that PEM file. */
export type Tls = boolean | string | URL;

export class Endpoint {
  readonly metadata = new Metadata();
  readonly credentials: ChannelCredentials;

  constructor(
    readonly target: string,
    token: string | undefined,
    tls: Tls,
  ) {
    if (/^(https?:\/\/|$)/.test(checkedText("target", target)))
      throw mismatch("target", target, '"host:port"');
    if (token !== undefined) {
      if (tls === false && !isLoopback(target)) {
        throw new InvalidArgument(
          `the token would travel to ${target} in clear text: pass tls: true, or the path of a CA file`,
        );
      }
      this.metadata.set("authorization", `Bearer ${checkedToken(token)}`);
    }
    this.credentials =
      tls === false
        ? credentials.createInsecure()
        : credentials.createSsl(tls === true ? null : authorities(tls));
  }
}

/** Whether the target is this machine, whatever any name server says. */
function isLoopback(target: string): boolean {
  const host = target.toLowerCase().replace(/:\d+$/, "");
  return host === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
}

/** The token without the line end that a file gives it. No message ever shows it. */
function checkedToken(token: unknown): string {
  const trimmed = typeof token === "string" ? token.trim() : "";
  if (!/^[!-~]+$/.test(trimmed) || trimmed.length > TOKEN_LENGTH) {
    throw new InvalidArgument(`the token must be 1 to ${TOKEN_LENGTH} ASCII characters without spaces`);
  }
  return trimmed;
}

function authorities(path: string | URL): Buffer {
  try {
    // As text, or a number would be taken for a file descriptor.
    const certificates = readFileSync(path instanceof URL ? path : String(path));
    // gRPC would take any bytes, and fail later without saying why.
    new X509Certificate(certificates);
    return certificates;
  } catch (error) {
    throw mismatch("tls", String(path), `true or the path of a PEM CA file (${error})`);
  }
}
