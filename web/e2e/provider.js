// An OIDC provider on loopback, at which one person is always signed in.
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

export async function startProvider(name) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  let asked;
  function idToken() {
    const now = Math.floor(Date.now() / 1000);
    const claims = {
      iss: url,
      sub: "1",
      aud: asked.get("client_id"),
      nonce: asked.get("nonce"),
      iat: now,
      exp: now + 600,
    };
    const signed = `${encode({ alg: "RS256" })}.${encode({ ...claims, preferred_username: name })}`;
    return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
  }
  const documents = {
    "/.well-known/openid-configuration": () => ({
      issuer: url,
      authorization_endpoint: `${url}/authorize`,
      token_endpoint: `${url}/token`,
      jwks_uri: `${url}/keys`,
    }),
    "/keys": () => ({ keys: [publicKey.export({ format: "jwk" })] }),
    "/token": () => ({ access_token: "unused", token_type: "Bearer", id_token: idToken() }),
  };
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    if (pathname in documents)
      return response.setHeader("Content-Type", "application/json").end(JSON.stringify(documents[pathname]()));
    asked = searchParams;
    const back = new URLSearchParams({ code: "granted", state: asked.get("state") });
    response.writeHead(302, { Location: `${asked.get("redirect_uri")}?${back.toString()}` }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, server };
}
