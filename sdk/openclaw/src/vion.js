// Starts the vion binary and reads its answers.

/** @import { Api, Context, ToolResult } from "./host.js" */
import { spawn } from "node:child_process";
import { homedir } from "node:os";

/** How long vion may take, apart from waiting for the owner. */
export const WORK_MS = 8000;
const MAX_REPLY_BYTES = 64 << 20;
const EXIT_OF = new Map([["ALLOW", 0], ["BLOCK", 1], ["PAUSE", 2]]);

/**
 * @typedef {object} Verdict
 * @property {"ALLOW" | "BLOCK" | "PAUSE"} status
 * @property {string} [reason]
 * @property {string} [ruleId]
 * @property {string} [warning]
 * @property {string} [approvalId]
 * @property {string} [advice]
 * @property {ToolResult} [result]
 */

/** @typedef {{ input?: string, timeoutMs?: number, onNotice?: (text: string) => void }} RunOptions */

/** @param {string} path */
const expandHome = (path) => path.replace(/^~(?=$|[/\\])/, homedir);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Names the caller as vion's events do.
 * @param {Api} api
 * @param {Context} ctx
 * @param {string} [callId]
 */
export function callerOf(api, ctx, callId) {
  return {
    agent: ctx.agentId || api.pluginConfig?.agent,
    session: ctx.sessionId ?? ctx.sessionKey,
    id: callId && [ctx.runId, callId].filter(Boolean).join("/"),
  };
}

/**
 * @param {Api} api
 * @param {Context} ctx
 */
export function workspaceOf(api, ctx) {
  const { agent } = callerOf(api, ctx);
  return agent && api.runtime.agent.resolveAgentWorkspaceDir(api.config, agent);
}

/**
 * Runs vion, with no shell, in the deployment of the agent in ctx.
 * @param {Api} api
 * @param {Context} ctx
 * @param {string[]} args
 * @param {RunOptions} [options]
 * @returns {Promise<{ code: number | null, stdout: string, stderr: string }>}
 */
export async function run(api, ctx, args, { input = "", timeoutMs = WORK_MS, onNotice } = {}) {
  const dir = api.pluginConfig?.dir ?? workspaceOf(api, ctx);
  if (!dir) throw new Error('OpenClaw named no agent; give the plugin an "agent" or a "dir"');
  const binary = expandHome(api.pluginConfig?.binary ?? "vion");
  // The gateway's Telegram settings are for OpenClaw's bot, and a bot can have only one listener.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TELEGRAM_")));
  ctx.abortSignal?.throwIfAborted();
  // An abort sends SIGTERM, on which vion withdraws the approval that it waits for.
  const child = spawn(binary, [`--dir=${expandHome(dir)}`, ...args], { env, signal: ctx.abortSignal, windowsHide: true });

  return new Promise((resolve, reject) => {
    const printed = { stdout: "", stderr: "" };
    /** @param {string} why */
    const stop = (why) => {
      child.kill("SIGKILL");
      reject(new Error(why));
    };
    const deadline = setTimeout(stop, timeoutMs, `no answer came within ${timeoutMs / 1000} s`);
    for (const stream of /** @type {const} */ (["stdout", "stderr"])) {
      child[stream].setEncoding("utf8").on("data", (/** @type {string} */ text) => {
        if (printed[stream].length > MAX_REPLY_BYTES) return stop("the answer is too long");
        printed[stream] += text;
        if (stream === "stderr") onNotice?.(text.trim());
      });
    }
    child.on("error", reject).on("close", (code) => {
      clearTimeout(deadline);
      resolve({ code, ...printed });
    });
    child.stdin.on("error", () => {}); // a process that stops reading says why by its exit
    child.stdin.end(input);
  });
}

/**
 * Puts a request to "vion guard" or "vion screen". It throws unless a verdict comes with its own exit status.
 * @param {Api} api
 * @param {Context} ctx
 * @param {string[]} args
 * @param {object} request
 * @param {RunOptions} [options]
 * @returns {Promise<Verdict>}
 */
export async function ask(api, ctx, args, request, options) {
  // Half a surrogate pair reaches a file or a command as U+FFFD, so that is what is judged.
  const input = JSON.stringify(request, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  const { code, stdout, stderr } = await run(api, ctx, [...args, "--client=openclaw"], { ...options, input });
  const verdict = parse(stdout);
  if (EXIT_OF.get(verdict?.status) !== code) throw new Error(stderr.trim().replace(/^error: /, "") || "the answer is no verdict");
  return verdict;
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // the parser's message would quote the text
  }
}
