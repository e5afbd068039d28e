// OAuth through the MCP SDK, which does discovery, registration, PKCE and the exchange.
import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { auth, extractWWWAuthenticateParams, type OAuthClientProvider } from "@modelcontextprotocol/sdk/client/auth.js";
import type { Credentials, SignInUser } from "./account.js";
import { isForeign, isSecret, listen } from "./loopback.js";
import type { RemoteServer } from "./server.js";

/** The port of VS Code's own redirect address, which a `clientId` in a configuration is registered with. */
const PREFERRED_PORT = 33418;
const REQUEST_MS = 30_000;

export async function refresh(server: RemoteServer, refusal: Response, stored: Credentials): Promise<Credentials> {
  const flow = new Flow(server, refusal, { ...stored });
  await flow.run();
  return flow.credentials;
}

/** Resolves to undefined if the user gives up. */
export async function signIn(
  server: RemoteServer,
  refusal: Response,
  user: SignInUser,
  signal: AbortSignal,
): Promise<Credentials | undefined> {
  const done = new AbortController();
  const during = AbortSignal.any([signal, done.signal]);
  try {
    const listener = createServer();
    const port = await listen(listener, PREFERRED_PORT, during).catch(() => listen(listener, 0, during));
    const redirectUrl = await user.reachable(`http://127.0.0.1:${port}/`);
    const flow = new Flow(server, refusal, { redirectUrl });
    const returned = new Promise<URLSearchParams>((resolve) => {
      listener.on("request", (request, response) => {
        const query = new URLSearchParams(request.url?.split("?").slice(1).join("?"));
        if (isForeign(request, new URL(redirectUrl).host) || !isSecret(query.get("state"), flow.state)) {
          return void response.writeHead(403).end();
        }
        response
          .writeHead(200, { "content-type": "text/plain" })
          .end("You can close this page and return to the editor.");
        response.on("close", () => resolve(query));
      });
    });

    const page = await flow.run();
    if (page?.protocol !== "https:" && !/^http:\/\/(127\.0\.0\.1|localhost|\[::1\])[:/]/.test(String(page))) {
      throw new Error("Its sign-in page is not served over HTTPS.");
    }
    const query = await Promise.race([returned, user.visit(String(page), during)]);
    if (!query) return undefined;
    const code = query.get("code");
    if (!code) throw new Error(`The sign-in was refused: ${query.get("error_description") ?? query.get("error")}`);
    await flow.run(code);
    return flow.credentials;
  } finally {
    done.abort();
  }
}

/** One attempt, held in memory: only its result is stored. */
class Flow {
  readonly state = randomBytes(32).toString("base64url");
  private readonly provider: OAuthClientProvider;
  private page?: URL;

  constructor(
    private readonly server: RemoteServer,
    private readonly refusal: Response,
    readonly credentials: Credentials,
  ) {
    let verifier = "";
    this.provider = {
      redirectUrl: credentials.redirectUrl,
      clientMetadata: {
        client_name: "Gangway",
        redirect_uris: [credentials.redirectUrl],
        grant_types: ["authorization_code", "refresh_token"],
        response_types: ["code"],
        token_endpoint_auth_method: "none",
      },
      state: () => this.state,
      clientInformation: () => credentials.client ?? (server.clientId ? { client_id: server.clientId } : undefined),
      saveClientInformation: (client) => void (credentials.client = client),
      tokens: () => credentials.tokens,
      saveTokens: (tokens) => void (credentials.tokens = tokens),
      redirectToAuthorization: (page) => void (this.page = page),
      saveCodeVerifier: (value) => void (verifier = value),
      codeVerifier: () => verifier,
      invalidateCredentials: (what) => {
        credentials.tokens = undefined;
        if (what !== "tokens") credentials.client = undefined;
      },
    };
  }

  /** Resolves to the page that the user must visit, if there is one. */
  async run(authorizationCode?: string): Promise<URL | undefined> {
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(this.refusal);
    await auth(this.provider, {
      serverUrl: this.server.url,
      resourceMetadataUrl,
      scope,
      authorizationCode,
      fetchFn: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) }),
    });
    return this.page;
  }
}
