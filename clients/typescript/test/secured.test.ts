/** Needs a server with a token and a certificate for localhost alone, as tests/typescript starts one. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { connect, InvalidArgument, Unauthenticated } from "dmo-client";

const { DMO_TEST_PORT: port, DMO_TEST_TOKEN: token, DMO_TEST_CA: tls } = process.env;
const address = `localhost:${port}`;

test("the right token and authority get in", async () => {
  assert.deepEqual(await (await connect(address, { token: `${token}\n`, tls })).list(), []);
});

test("a wrong token, authority or name is Unauthenticated", async () => {
  await assert.rejects(connect(address, { tls }), Unauthenticated);
  await assert.rejects(connect(address, { token: "wrong", tls }), Unauthenticated);
  const untrusted = { name: "Unauthenticated", message: /is not trusted/ };
  await assert.rejects(connect(address, { token, tls: true }), untrusted);
  await assert.rejects(connect(`127.0.0.1:${port}`, { token, tls }), untrusted);
});

test("settings that would leak the token or cannot work are refused", async () => {
  // The same server, under a spelling that is not plainly loopback.
  await assert.rejects(connect(`dns:${address}`, { token }), /clear text/);
  await assert.rejects(connect(`https://${address}`), InvalidArgument);
  await assert.rejects(connect(address, { tls: new URL(import.meta.url) }), /PEM CA file/);
  await assert.rejects(connect(address, { tls: "" }), /PEM CA file/);
  await assert.rejects(
    connect(address, { token: "two secrets", tls }),
    (error) => error instanceof InvalidArgument && !error.message.includes("secrets"),
  );
});
