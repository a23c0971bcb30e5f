// Drives the official filesystem server with the official client, through "vion mcp".
// Usage: node filesystem.js VION WORKSPACE
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [vion, workspace] = process.argv.slice(2);
const server = fileURLToPath(new URL("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.url));
const client = new Client({ name: "peer", version: "1" });
await client.connect(
  new StdioClientTransport({
    command: vion,
    args: ["mcp", "--agent", "VION-DEV-001", "--", process.execPath, server, workspace],
    cwd: workspace,
    maxBufferSize: 64 << 20,
  }),
);
const call = (name, args) => client.callTool({ name, arguments: args });
const inside = (name) => path.join(workspace, name);

assert.ok((await client.listTools()).tools.some((tool) => tool.name === "write_file"));

const written = await call("write_file", { path: inside("notes.txt"), content: "hello" });
assert.ok(!written.isError, JSON.stringify(written));
assert.equal(fs.readFileSync(inside("notes.txt"), "utf8"), "hello");

fs.mkdirSync(inside(".claude"));
const refused = await call("write_file", { path: inside(".claude/settings.json"), content: "{}" });
assert.equal(refused.isError, true);
assert.match(refused.content[0].text, /BLOCK \(hook-settings\)/);
assert.ok(!fs.existsSync(inside(".claude/settings.json")));

const large = "a line of ordinary text, é\n".repeat(400_000);
assert.ok(large.length > 10 << 20);
fs.writeFileSync(inside("large.txt"), large);
const read = await call("read_text_file", { path: inside("large.txt") });
assert.ok(read.content[0].text === large, "the large file came back changed");

await client.close();
console.log("ok");
