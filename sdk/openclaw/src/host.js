// The part of OpenClaw's plugin interface that is used here. The package is too large to depend on for its types.

/**
 * @typedef {object} Api
 * @property {string} id
 * @property {Config} config
 * @property {Settings} [pluginConfig]
 * @property {{ warn(message: string): void }} logger
 * @property {{ agent: { resolveAgentWorkspaceDir(config: Config, agentId: string): string } }} runtime
 * @property {(name: "before_tool_call", hook: ToolHook, options: { timeoutMs: number }) => void} on
 * @property {(middleware: ResultMiddleware, options: { runtimes: string[] }) => void} registerAgentToolResultMiddleware
 * @property {(command: Command) => void} registerCommand
 */

/**
 * @typedef {object} Settings The host has checked them against openclaw.plugin.json.
 * @property {string} [binary]
 * @property {string} [dir]
 * @property {string} [agent]
 * @property {number} [waitSeconds]
 */

/** @typedef {{ plugins?: { entries?: Record<string, { hooks?: HookLimits }> } }} Config */
/** @typedef {{ timeoutMs?: number, timeouts?: { before_tool_call?: number } }} HookLimits */

/**
 * @typedef {object} Context
 * @property {string} [agentId]
 * @property {string} [sessionId]
 * @property {string} [sessionKey]
 * @property {string} [runId]
 * @property {AbortSignal} [abortSignal]
 */

/** @typedef {{ toolName: string, params: Record<string, unknown>, toolCallId?: string, toolKind?: string }} ToolCall */
/** @typedef {(call: ToolCall, ctx: Context) => Promise<{ block: true, blockReason: string } | undefined>} ToolHook */

/** @typedef {{ content: unknown[], details?: unknown }} ToolResult */
/** @typedef {(event: { toolCallId?: string, result: ToolResult }, ctx: Context) => Promise<{ result: ToolResult } | undefined>} ResultMiddleware */

/**
 * @typedef {object} Command
 * @property {string} name
 * @property {string} description
 * @property {boolean} acceptsArgs
 * @property {boolean} requireAuth
 * @property {string[]} requiredScopes
 * @property {(ctx: Context & { args?: string, senderIsOwner?: boolean }) => Promise<{ text: string }>} handler
 */

export {};
