// Judges each tool call before it runs.
//
// A PAUSE is never put to the host's own approval prompt. On a yes the host runs the call without
// asking again, so a HALT or an amendment that came in the meantime would not stop it.

/** @import { Api, ToolCall, ToolHook } from "./host.js" */
/** @import { Verdict } from "./vion.js" */
import { WORK_MS, ask, callerOf, messageOf, workspaceOf } from "./vion.js";

const DEFAULT_WAIT_SECONDS = 60;
/** The plugin gives up this much sooner than the host, so that no yes is spent on a call that the host has dropped. */
const MARGIN_MS = 1000;

/**
 * Returns the hook, and the time that the host must give it.
 * @param {Api} api
 * @returns {{ hook: ToolHook, timeoutMs: number }}
 */
export function guardCalls(api) {
  const wantedMs = (api.pluginConfig?.waitSeconds ?? DEFAULT_WAIT_SECONDS) * 1000;
  const limits = api.config.plugins?.entries?.[api.id]?.hooks; // the operator's, which override the plugin's
  const timeoutMs = limits?.timeouts?.before_tool_call ?? limits?.timeoutMs ?? wantedMs + WORK_MS + MARGIN_MS;
  const waitMs = Math.max(0, Math.min(wantedMs, timeoutMs - WORK_MS - MARGIN_MS));
  const options = {
    timeoutMs: Math.max(timeoutMs - MARGIN_MS, timeoutMs / 2),
    onNotice: (/** @type {string} */ text) => api.logger.warn(`vion: ${text}`),
  };

  /** @type {ToolHook} */
  async function hook(call, ctx) {
    try {
      if (process.env.VION_AUTH_TOKEN) {
        throw new Error("VION_AUTH_TOKEN is in the gateway's environment, where every command of an agent would inherit it. The owner must take it out and restart the gateway");
      }
      const event = { ...callerOf(api, ctx, call.toolCallId), cwd: workspaceOf(api, ctx), tool: call.toolName, args: argsOf(call) };
      const verdict = await ask(api, ctx, ["guard", `--wait=${waitMs}ms`], event, options);
      if (verdict.warning) api.logger.warn(`vion: ${verdict.warning}`);
      return verdict.status === "ALLOW" ? undefined : { block: true, blockReason: explain(verdict, event.agent) };
    } catch (error) {
      const blockReason = `vion could not judge this call, so it is refused: ${messageOf(error)}`;
      api.logger.warn(blockReason);
      return { block: true, blockReason };
    }
  }
  return { hook, timeoutMs };
}

/**
 * In code mode the host gives JavaScript as both "code" and "command", and vion reads a command as shell.
 * @param {ToolCall} call
 */
function argsOf({ toolKind, params }) {
  if (toolKind !== "code_mode_exec") return params;
  const { command, code, ...rest } = params;
  const programs = [...new Set([code, command])].filter((program) => program !== undefined);
  return { ...rest, code: programs.length === 1 ? programs[0] : programs };
}

/**
 * @param {Verdict} verdict
 * @param {string} [agent]
 */
function explain({ status, ruleId, reason, approvalId, advice }, agent) {
  const said = `vion ${status} [${ruleId}]: ${reason}`;
  if (advice) return `${said} ${advice} In this chat, the owner can instead read it with "/world approvals" and allow it with "/world allow ${approvalId}".`;
  if (ruleId === "unregistered-agent") return `${said} Stop and tell the owner, who can add "${agent}" to an agent's ALIASES in IDENTITY.md.`;
  return said;
}
