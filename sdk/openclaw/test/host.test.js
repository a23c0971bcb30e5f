// The plugin inside the real openclaw package, used as a library: no gateway, model or network.
// OPENCLAW_PACKAGE names the package's folder.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

const VERSION = "2026.9.6";
if (!process.env.OPENCLAW_PACKAGE) throw new Error(`set OPENCLAW_PACKAGE to the folder of an installed openclaw@${VERSION}`);
const root = resolve(process.env.OPENCLAW_PACKAGE);
assert.equal(JSON.parse(readFileSync(join(root, "package.json"), "utf8")).version, VERSION);

// This sets the scratch HOME, which the host reads as it is imported.
const { PASSWORD, PAUSED, binary, deploy, until } = await import("./deployment.js");

const fromHost = (path) => import(pathToFileURL(join(root, "dist", path)).href);

/** Finds a function that the package does not publish. Its file's name ends in a hash, and its export is renamed. */
async function internal(filePrefix, name) {
  for (const file of readdirSync(join(root, "dist")).filter((each) => each.startsWith(filePrefix) && each.endsWith(".mjs"))) {
    const found = Object.values(await fromHost(file)).find((value) => value?.name === name);
    if (found) return found;
  }
  throw new Error(`openclaw has no ${name}`);
}

const deployment = deploy();
const config = {
  agents: { entries: { main: { default: true, workspace: deployment.dir }, reader: { workspace: deployment.dir } } },
  plugins: {
    allow: ["vion"],
    load: { paths: [fileURLToPath(new URL("..", import.meta.url))] },
    entries: { vion: { enabled: true, config: { binary } } },
  },
};
const registry = (await internal("loader-runtime-load-", "loadOpenClawPlugins"))({ config, onlyPluginIds: ["vion"] });
const wrap = await internal("agent-tools.before-tool-call-", "wrapToolWithBeforeToolCallHook");
const resultRunner = await internal("tool-result-middleware-", "createAgentToolResultMiddlewareRunner");
const { matchPluginCommand, executePluginCommand } = await fromHost("plugin-sdk/plugin-runtime.js");

let calls = 0;
/** Calls a tool that does nothing through the host's own wrapper, and tells whether it was reached. */
async function call(name, params, { agentId = "main", signal } = {}) {
  let ran = false;
  const execute = async () => {
    ran = true;
    return { content: [], details: {} };
  };
  const tool = wrap({ name, label: name, parameters: {}, execute }, { agentId, config, sessionId: "session-1", runId: "run-1" });
  const said = await tool.execute(`call-${++calls}`, params, signal).then(JSON.stringify, String);
  return { ran, said };
}

async function world(args, sender = { senderIsOwner: true }) {
  const commandBody = `/world ${args}`;
  return (await executePluginCommand({ ...matchPluginCommand(commandBody), commandBody, config, channel: "telegram", agentId: "main", isAuthorizedSender: true, ...sender })).text;
}

test("the host loads the plugin with no complaint", () => {
  assert.equal(registry.plugins.find(({ id }) => id === "vion").status, "loaded");
  assert.deepEqual(registry.diagnostics.filter(({ pluginId }) => pluginId === "vion"), []);
});

test("an allowed call runs, and a blocked one does not", async () => {
  assert.equal((await call("write", { path: "notes.md", content: "" })).ran, true);
  const { ran, said } = await call("exec", { command: "cat id_ed25519" });
  assert.equal(ran, false);
  assert.match(said, /Secrets are not read/);
  assert.equal((await call("write", { path: "notes.md", content: "" }, { agentId: "reader" })).ran, false);
});

test("a paused call outlasts the host's default time-out, and runs on the owner's yes", async () => {
  const paused = call("exec", { command: PAUSED });
  const id = await deployment.nextApproval();
  assert.match(await world(`allow ${id}`, { senderIsOwner: false }), /requires gateway scope/);
  assert.match(await world(`allow ${id}`, { gatewayClientScopes: ["operator.admin"] }), /owner only/);
  await new Promise((wake) => setTimeout(wake, 16_000));
  assert.match(await world(`allow ${id}`), /Approved once/);
  assert.equal((await paused).ran, true);
});

test("a cancelled call withdraws its approval", async () => {
  const cancel = new AbortController();
  const paused = call("exec", { command: PAUSED }, { signal: cancel.signal });
  await deployment.nextApproval();
  cancel.abort();
  assert.equal((await paused).ran, false);
  await until(() => deployment.approvals().length === 0);
});

for (const runtime of ["openclaw", "codex"]) {
  test(`a secret is taken out of a result in the ${runtime} runtime`, async () => {
    const output = `DB_PASSWORD=${PASSWORD}`;
    const result = await resultRunner({ runtime, agentId: "main", sessionId: "session-1" }).applyToolResultMiddleware({
      toolCallId: "call-1",
      toolName: "exec",
      args: {},
      result: { content: [{ type: "text", text: output }], details: { aggregated: output } },
    });
    assert.equal(result.content[0].text, "DB_PASSWORD=[redacted:password]");
    assert.equal(result.details.aggregated, "DB_PASSWORD=[redacted:password]");
  });
}

test("the owner sees the law's status", async () => {
  assert.match(await world("status"), /ACTIVE {2}Version 1/);
});
