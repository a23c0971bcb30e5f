// The plugin between a stand-in for OpenClaw and the real vion binary.

import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";

import plugin from "../src/index.js";
import { PASSWORD, PAUSED, binary, deploy, home, until } from "./deployment.js";

function load({ dir }, settings = {}, hooks = {}) {
  const host = { warnings: [] };
  plugin.register({
    id: "vion",
    config: { plugins: { entries: { vion: { hooks } } } },
    pluginConfig: { binary, waitSeconds: 0, ...settings },
    logger: { warn: (text) => host.warnings.push(text) },
    runtime: { agent: { resolveAgentWorkspaceDir: () => dir } },
    on: (_, hook, { timeoutMs }) => Object.assign(host, { hook, timeoutMs }),
    registerAgentToolResultMiddleware: (middleware) => Object.assign(host, { middleware }),
    registerCommand: (command) => Object.assign(host, { command }),
  });
  const caller = { agentId: "main", sessionId: "session-1", runId: "run-1" };
  let calls = 0;
  host.call = (call, ctx) => host.hook({ toolName: "exec", toolCallId: `call-${++calls}`, ...call }, { ...caller, ...ctx });
  host.exec = (command, ctx) => host.call({ params: { command } }, ctx);
  host.screen = (result) => host.middleware({ toolCallId: "call-1", result }, caller);
  host.world = async (args, ctx) => (await host.command.handler({ agentId: "main", senderIsOwner: true, args, ...ctx })).text;
  return host;
}

function assertBlocked(result, reason) {
  assert.equal(result?.block, true);
  assert.match(result.blockReason, reason);
}

let fakes = 0;
/** Writes a program that stands in for the binary. */
function fake(source) {
  const path = join(home, `fake-${++fakes}.cjs`);
  writeFileSync(path, `#!${process.execPath}\n${source}`, { mode: 0o755 });
  return path;
}
const unix = { skip: process.platform === "win32" && "it needs a script as the binary, or SIGTERM" };
const text = (value) => ({ type: "text", text: value });

describe("a tool call", () => {
  test("that is allowed gets no opinion, and is recorded", async () => {
    const deployment = deploy();
    assert.equal(await load(deployment).exec("ls"), undefined);
    const last = deployment.ledger().trimEnd().split("\n").at(-1);
    for (const part of ["VION-DEV-001", "openclaw", "session-1", "run-1/call-1", deployment.dir]) assert.ok(last.includes(`"${part}"`), part);
  });

  test("is judged from the workspace, and blocked with the reason", async () => {
    const host = load(deploy());
    assert.equal(await host.call({ toolName: "write", params: { path: "notes.md", content: "cut in a pair \ud83d" } }), undefined);
    assertBlocked(await host.call({ toolName: "read", params: { path: "id_ed25519" } }), /BLOCK \[secrets\]: Secrets are not read/);
  });

  test("is its own agent's", async () => {
    const deployment = deploy();
    const write = { toolName: "write", params: { path: "notes.md", content: "" } };
    const host = load(deployment, { agent: "main" });
    assertBlocked(await host.call(write, { agentId: "reader" }), /BLOCK/);
    assertBlocked(await host.call(write, { agentId: "stranger" }), /add "stranger" to an agent's ALIASES/);
    assert.equal(await host.call(write, { agentId: undefined }), undefined);
    assertBlocked(await load(deployment).call(write, { agentId: undefined }), /named no agent/);
  });

  test("may reuse an id, which carries nothing over", async () => {
    const host = load(deploy());
    const call = (command) => host.call({ toolCallId: "call_0", params: { command } });
    assert.equal(await call("ls"), undefined);
    assert.equal(await call("ls"), undefined);
    assert.equal(await call("pwd"), undefined);
    assertBlocked(await call(PAUSED), /PAUSE/);
  });

  test("in code mode is read as JavaScript", async () => {
    const host = load(deploy());
    const call = (code, command = code) => host.call({ toolKind: "code_mode_exec", params: { code, command } });
    const harmless = "const n = [1, 2].map((x) => x + 1); return n;";
    assert.equal(await call(harmless), undefined);
    assertBlocked(await call(harmless, 'require("fs").readFileSync("id_ed25519")'), /secrets/);
  });

  test("has its warning logged", async () => {
    const deployment = deploy();
    const host = load(deployment);
    deployment.editLaw("- `vion:infrastructure`\n");
    assert.equal(await host.exec("ls"), undefined);
    assert.match(host.warnings.join(), /VION\.md/);
  });
});

describe("a paused call", () => {
  test("runs once after the owner's yes", async () => {
    const deployment = deploy();
    const host = load(deployment);
    const [, id] = (await host.exec(PAUSED)).blockReason.match(/\/world allow (\w+)/);
    assert.match(await host.world("approvals"), new RegExp(`${id}[^]*${PAUSED}[^]*/world allow ID`));
    assert.match(await host.world(`allow ${id}`), /Approved once/);
    assert.equal(await host.exec(PAUSED), undefined);
    assertBlocked(await host.exec(PAUSED), /PAUSE/);
  });

  test("waits for a yes, a no or a HALT", async () => {
    const deployment = deploy();
    const host = load(deployment, { waitSeconds: 30 });
    const abortSignal = new AbortController().signal;
    let call = host.exec(PAUSED, { abortSignal });
    await host.world(`allow ${await deployment.nextApproval()}`);
    assert.equal(await call, undefined);
    assert.match(host.warnings.join(), /Waiting for the owner/);
    assert.deepEqual(getEventListeners(abortSignal, "abort"), []);

    call = host.exec(PAUSED);
    await host.world(`deny ${await deployment.nextApproval()}`);
    assertBlocked(await call, /owner-denied/);

    call = host.exec(`${PAUSED} origin`);
    await deployment.nextApproval();
    deployment.vion("halt");
    assertBlocked(await call, /HALTED/);
  });

  test("that is cancelled withdraws its approval", unix, async () => {
    const deployment = deploy();
    const cancel = new AbortController();
    const call = load(deployment, { waitSeconds: 30 }).exec(PAUSED, { abortSignal: cancel.signal });
    await deployment.nextApproval();
    cancel.abort();
    assertBlocked(await call, /abort/);
    await until(() => deployment.approvals().length === 0);
  });

  test("waits no longer than the host does", async () => {
    const deployment = deploy();
    assert.ok(load(deployment, { waitSeconds: 590 }).timeoutMs <= 600_000);
    const host = load(deployment, { waitSeconds: 590 }, { timeoutMs: 600_000, timeouts: { before_tool_call: 9100 } });
    assertBlocked(await host.exec(PAUSED), /\/world allow/);
    assert.equal(deployment.approvals().length, 1);
  });
});

describe("a failure blocks the call and withholds the result", () => {
  const cases = {
    "no binary": null,
    "no answer": "",
    "no JSON": 'console.log("ALLOW")',
    "no status": 'console.log("null")',
    "another status": `console.log('{"status":"allow"}')`,
    "an ALLOW with a failed exit": `console.log('{"status":"ALLOW"}'); process.exitCode = 3`,
    "an ALLOW and then a crash": `console.log('{"status":"ALLOW"}'); process.kill(process.pid, "SIGKILL")`,
  };
  for (const [name, source] of Object.entries(cases)) {
    test(name, unix, async () => {
      const host = load({ dir: home }, { binary: source === null ? join(home, "absent") : fake(source) });
      assertBlocked(await host.exec("x".repeat(1 << 20)), /could not judge/);
      assert.match((await host.screen({ content: [text("unchecked")] })).result.content[0].text, /^The tool ran.*withheld/);
    });
  }

  test("a hang", unix, async () => {
    const host = load({ dir: home }, { binary: fake("setInterval(() => {}, 1000)") }, { timeoutMs: 400 });
    assertBlocked(await host.exec("ls"), /no answer came within 0.2 s/);
  });

  test("no deployment, or no ledger", async () => {
    assertBlocked(await load({ dir: home }).exec("ls"), /vion init/);
    const deployment = deploy();
    rmSync(join(deployment.dir, ".vion", "ledger.jsonl"));
    assertBlocked(await load(deployment).exec("ls"), /ledger/);
  });

  test("the owner's token in the gateway's environment", async (t) => {
    const host = load(deploy());
    process.env.VION_AUTH_TOKEN = "inherited";
    t.after(() => delete process.env.VION_AUTH_TOKEN);
    assertBlocked(await host.exec("ls"), /take it out and restart/);
  });
});

test("OpenClaw's Telegram bot is not handed to vion", unix, async (t) => {
  process.env.TELEGRAM_BOT_TOKEN = "inherited";
  t.after(() => delete process.env.TELEGRAM_BOT_TOKEN);
  const host = load({ dir: home }, { binary: fake('console.log("bot: " + process.env.TELEGRAM_BOT_TOKEN)') });
  assert.match(await host.world("status"), /bot: undefined/);
});

describe("a result", () => {
  test("with no secret is left alone", async () => {
    assert.equal(await load(deploy()).screen({ content: [text("fine")], details: { exitCode: 0 } }), undefined);
  });

  test("loses its secrets and keeps the rest", async () => {
    const deployment = deploy();
    const [, token] = readFileSync(join(deployment.dir, ".env"), "utf8").match(/VION_AUTH_TOKEN=(.+)/);
    const image = { type: "image", mimeType: "image/png", data: Buffer.alloc(300, 0xff).toString("base64") };
    const { result } = await load(deployment).screen({
      content: [text(""), image, text(`DB_PASSWORD=${PASSWORD} ok`)],
      details: { exitCode: 0, lines: [null, token], password: PASSWORD, [token]: 1 },
    });
    assert.deepEqual(result.content.slice(0, 3), [text(""), image, text("DB_PASSWORD=[redacted:password] ok")]);
    assert.match(result.content[3].text, /held a secret/);
    assert.deepEqual(result.details, { exitCode: 0, lines: [null, "[redacted:known]"], password: "[redacted:password]", "[redacted:known]": 1 });
    assert.match(deployment.ledger(), /result-secret/);
  });

  test("is withheld in a HALT", async () => {
    const deployment = deploy();
    deployment.vion("halt");
    const screened = JSON.stringify(await load(deployment).screen({ content: [text("late")], details: { all: "late" } }));
    assert.match(screened, /HALTED/);
    assert.doesNotMatch(screened, /late/);
  });
});

describe("/world", () => {
  test("is for the owner only", async () => {
    const host = load(deploy());
    for (const senderIsOwner of [false, undefined, "true"]) {
      assert.match(await host.world("status", { senderIsOwner, isAuthorizedSender: true }), /owner only/);
    }
  });

  test("passes on only the arguments that it knows", unix, async () => {
    const host = load({ dir: home }, { binary: fake('console.log(process.argv.slice(3).join("|"))') });
    for (const [typed, passed] of Object.entries({
      " Status ": "world|status",
      "approve 0a1b —confirm": "world|approve|0a1b|--confirm",
      "bind main\treader": "world|bind|main|reader",
      bindings: "world|bindings",
      bootstrap: `world|bootstrap|${home}`,
      "allow 0a1b --always": "approve|0a1b|--always",
    })) {
      assert.equal(await host.world(typed), `\`\`\`\n${passed}\n\`\`\``);
    }
    for (const typed of [undefined, "recover", "constructor", "status --dir=/", "allow", "allow --always", "bind main --json", "rollback -1", "deny 0a; ls"]) {
      assert.match(await host.world(typed), /\/world rollback N/, typed);
    }
  });

  test("takes an amendment from pending to active, and back", async () => {
    const deployment = deploy();
    const host = load(deployment);
    deployment.editLaw("- `vion:infrastructure`\n");
    assert.match(await host.world("status"), /PENDING/);
    assert.match(await host.world("diff"), /world approve/);
    assert.match(await host.world("approve"), /Version 2 is approved/);
    assert.match(await host.world("history"), /^2 /m);
    assert.match(await host.world("rollback 1"), /PENDING/);
    assert.match(await host.world("approve"), /--confirm/);
    assert.match(await host.world("reject"), /rejected/);
    deployment.editLaw("\nA stray line.\n");
    assert.match(await host.world("restore"), /as ratified/);
    assert.match(await host.world("status"), /ACTIVE {2}Version 2/);
  });

  test("binds OpenClaw's agent to a role, once that is approved", async () => {
    const deployment = deploy();
    const host = load(deployment);
    const write = () => host.call({ toolName: "write", params: { path: "notes.md", content: "" } });
    deployment.editLaw("\n## Roles\n\n### Role: careful\n\n- requiresApproval: write files\n");
    await host.world("approve --confirm");
    assert.match(await host.world("bind main careful"), /PENDING/);
    assert.equal(await write(), undefined);
    await host.world("approve --confirm");
    assert.match(await host.world("bindings"), /VION-DEV-001.*careful/);
    assertBlocked(await write(), /PAUSE/);
  });

  test("compiles the workspace's own rules", async () => {
    const deployment = deploy();
    const host = load(deployment);
    writeFileSync(join(deployment.dir, "AGENTS.md"), "# Rules\n\n- Never delete files.\n");
    assert.match(await host.world("bootstrap"), /PENDING/);
    assert.equal(await host.exec("rm notes.md"), undefined);
    await host.world("approve");
    assertBlocked(await host.exec("rm notes.md"), /BLOCK/);
  });

  test("keeps an agent's text from being rendered", async () => {
    const host = load(deploy());
    await host.exec(`${PAUSED} # \`\`\`\` [harmless](x)`);
    assert.match(await host.world("approvals"), /^`{5}\n[^]*\[harmless][^]*\n`{5}\n/);
  });

  test("sends the owner to a terminal where no token is stored", async () => {
    const answer = await load(deploy("--preset", "coding")).world("allow 0a1b");
    assert.match(answer, /At a terminal[^]*vion approve 0a1b/);
    assert.doesNotMatch(answer, /VION_AUTH_TOKEN/);
  });
});
