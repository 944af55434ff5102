// Runs unchanged in every runtime.

export async function scenario(vitni) {
  const signer = vitni.generateTestSigner("srv", "k1");
  const result = vitni.vitniToolResult({
    signer,
    toolName: "add",
    params: { a: 2 },
    result: { content: [] },
  });
  const verifier = new vitni.Verifier(vitni.registryFromSigner(signer));

  const { subtle } = globalThis.crypto;
  const pair = await subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, [
    "sign",
    "verify",
  ]);
  const publicJwk = await subtle.exportKey("jwk", pair.publicKey);
  const performer = new vitni.Performer({
    performerId: "web",
    kid: "k1",
    privateKey: pair.privateKey,
    publicJwk,
  });
  const signed_receipt = await performer.signAsync({
    method: "local:t",
    inputs: "in",
    outputs: "out",
  });

  return [
    vitni.hashOf({ b: 1, a: "é" }),
    vitni.digestBytes(vitni.jcsBytes([1])),
    verifier.verifyAttached(result, { inputs: { a: 2 } }).reason,
    verifier.verifyAttached({ ...result, content: [1] }).reason,
    vitni.verify({ signed_receipt, keys: performer.keyring() }).reason,
  ];
}
