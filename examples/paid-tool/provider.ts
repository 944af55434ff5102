// A real OAuth server, set up for trying things out: it takes any name and any password.

import Provider from "oidc-provider";

export function provider(issuer: string, tokenSeconds: number): Provider {
  return new Provider(issuer, {
    scopes: ["openid", "offline_access", "tools"],
    routes: { authorization: "/authorize", registration: "/register" },
    issueRefreshToken: () => true,
    features: {
      registration: { enabled: true },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: "tools", accessTokenFormat: "jwt", accessTokenTTL: tokenSeconds }),
      },
    },
  });
}
