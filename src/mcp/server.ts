// A server with everything resolved, ready to be sent or started.

interface Common {
  /** Values to keep out of every message. */
  secrets: string[];
  /** Its arguments or URL took a value that may be secret, and that nobody who reads the wire could tell from the rest. */
  hidesSecret: boolean;
}

export interface LocalServer extends Common {
  type: "stdio";
  /** Absolute. */
  command: string;
  args: string[];
  cwd: string;
  /** Null removes an inherited variable. */
  env: Record<string, string | null>;
}

export interface RemoteServer extends Common {
  type: "http" | "sse";
  url: string;
  headers: Record<string, string>;
  clientId?: string;
}

export type Server = LocalServer | RemoteServer;

/** Shorter values, such as `1` or `true`, would blank out ordinary text. */
const MIN_SECRET_CHARS = 6;

export function scrub(text: string, server: Server): string {
  return server.secrets
    .flatMap((secret) => [secret, secret.replace(/^(Bearer|Basic|token) /i, "")])
    .filter((secret) => secret.length >= MIN_SECRET_CHARS)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
}

/** A server with an `Authorization` header of its own never signs in through OAuth. */
export function maySignIn(server: Server): server is RemoteServer {
  return (
    server.type !== "stdio" &&
    !isSocketUrl(server.url) &&
    !Object.keys(server.headers).some((name) => name.toLowerCase() === "authorization")
  );
}

export function isSocketUrl(url: string): boolean {
  return /^(unix|pipe):/i.test(url);
}
