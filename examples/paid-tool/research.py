"""An MCP server behind OAuth that reports its costs and delegates, with no vitni library.

Usage: research.py PORT. The environment gives PUBLIC_URL, LOGIN_URL and SEARCH_URL.
"""

import asyncio
import os
import sys

import jwt
from mcp import Client
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent

PUBLIC_URL, LOGIN_URL, SEARCH_URL = (os.environ[f"{name}_URL"] for name in ("PUBLIC", "LOGIN", "SEARCH"))


async def research(topic: str, context: Context) -> CallToolResult:
    """Searches for a topic, and sums up what was found."""
    # The signer has put the name of this call's started receipt in the request.
    parent = context.request_context.meta["dev.vitni/parent"]
    async with Client(SEARCH_URL) as search:
        found = await search.call_tool("search", {"topic": topic}, meta={"dev.vitni/parent": parent})

    report = {
        "usd_micros": 20_000,
        "tokens": 1_200,
        "requester_id": get_access_token().subject,
        "children": [found.meta["dev.vitni/receipt"]],
    }
    summary = TextContent(type="text", text=f"A summary of {found.content[0].text}")
    return CallToolResult(content=[summary], _meta={"dev.vitni/report": report})


class TokenVerifier:
    """Accepts the tokens that the login server has issued for this server's public URL."""

    keys = jwt.PyJWKClient(f"{LOGIN_URL}/jwks")

    async def verify_token(self, token: str) -> AccessToken | None:
        try:
            key = await asyncio.to_thread(self.keys.get_signing_key_from_jwt, token)
            claims = jwt.decode(token, key, algorithms=["RS256"], audience=PUBLIC_URL, issuer=LOGIN_URL)
        except jwt.PyJWTError:
            return None
        scopes = claims["scope"].split()
        return AccessToken(token=token, client_id=claims["client_id"], scopes=scopes, subject=claims["sub"])


auth = AuthSettings(
    issuer_url=LOGIN_URL,
    resource_server_url=PUBLIC_URL,
    required_scopes=["tools"],
    validate_token_resource=False,  # TokenVerifier checks the audience.
)
server = MCPServer("research", token_verifier=TokenVerifier(), auth=auth, log_level="WARNING")
server.add_tool(research)
# With no sessions, any replica can answer any call.
server.run("streamable-http", port=int(sys.argv[1]), stateless_http=True)
