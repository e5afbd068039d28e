// An MCP server behind OAuth, made of the SDK's own router and middleware. Its user agrees to everything.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { createOAuthMetadata, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

class Provider extends DemoInMemoryAuthProvider {
  readonly access = new Set<string>();
  /** Each is good for one use. */
  readonly refresh = new Set<string>();
  /** The scope for want of which the next request is refused. */
  lacking?: string;

  override async exchangeAuthorizationCode(...args: Parameters<DemoInMemoryAuthProvider["exchangeAuthorizationCode"]>) {
    await super.exchangeAuthorizationCode(...args);
    return this.issue();
  }

  override async exchangeRefreshToken(_client: unknown, token: string) {
    if (!this.refresh.delete(token)) throw new InvalidGrantError("Used or revoked");
    return this.issue();
  }

  override async verifyAccessToken(token: string) {
    if (!this.access.has(token)) throw new InvalidTokenError("Expired");
    return { token, clientId: "any", scopes: [], expiresAt: Date.now() / 1000 + 60 };
  }

  private issue() {
    const tokens = { token_type: "bearer", access_token: randomUUID(), refresh_token: randomUUID() };
    this.access.add(tokens.access_token);
    this.refresh.add(tokens.refresh_token);
    return tokens;
  }
}

/** `metadata` replaces fields of what the authorization server says of itself. */
export async function oauthServer(metadata: object = {}) {
  const app = createMcpExpressApp();
  const listener = app.listen(0, "127.0.0.1");
  await once(listener, "listening");
  const issuerUrl = new URL(`http://127.0.0.1:${(listener.address() as AddressInfo).port}`);
  const url = new URL("/mcp", issuerUrl);
  const provider = new Provider((resource) => resource?.href === url.href);
  app.get("/.well-known/oauth-authorization-server", (_: unknown, response: any) =>
    response.json({ ...createOAuthMetadata({ provider, issuerUrl }), ...metadata }),
  );
  app.use(mcpAuthRouter({ provider, issuerUrl, resourceServerUrl: url }));

  const resourceMetadataUrl = new URL("/.well-known/oauth-protected-resource/mcp", issuerUrl).href;
  app.post("/mcp", (_: unknown, response: any, next: () => void) => {
    const { lacking } = provider;
    provider.lacking = undefined;
    if (!lacking) return next();
    response.writeHead(403, { "www-authenticate": `Bearer error="insufficient_scope", scope="${lacking}"` }).end();
  });
  app.all(
    "/mcp",
    requireBearerAuth({ verifier: provider, resourceMetadataUrl }),
    async (request: any, response: any) => {
      if (request.method !== "POST") return response.writeHead(405).end();
      const server = new McpServer({ name: "private", version: "1" });
      server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: "signed in" }] }));
      const transport = new StreamableHTTPServerTransport();
      await server.connect(transport);
      await transport.handleRequest(request, response, request.body);
    },
  );
  return { url: url.href, provider, close: () => listener.close().closeAllConnections() };
}
