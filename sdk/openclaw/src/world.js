// The owner's /world command.

/** @import { Api, Command } from "./host.js" */
import { messageOf, run, workspaceOf } from "./vion.js";

const TIMEOUT_MS = 60_000;
/** No name starts with a hyphen, so none is read as a flag. */
const NAME = String.raw`\w[\w.:@-]*`;

/**
 * All that may follow /world: its usage, the pattern of its arguments, and the vion command that takes them.
 * @type {[usage: string, pattern: string, ...command: string[]][]}
 */
const FORMS = [
  ["status", "", "world", "status"],
  ["diff", "", "world", "diff"],
  ["approve [HASH] [--confirm]", "( [0-9a-f]+)?( --confirm)?", "world", "approve"],
  ["reject", "", "world", "reject"],
  ["history", "", "world", "history"],
  ["rollback N", " v?[0-9]+", "world", "rollback"],
  ["restore", "", "world", "restore"],
  ["bootstrap", "", "world", "bootstrap"],
  ["bind AGENT ROLE...", `( ${NAME}){2,}`, "world", "bind"],
  ["unbind AGENT [ROLE]...", `( ${NAME})+`, "world", "unbind"],
  ["bindings", "", "world", "bindings"],
  ["approvals", "", "approvals"],
  ["allow ID [--always]", " [0-9a-fA-F]+( --always)?", "approve"],
  ["deny ID", " [0-9a-fA-F]+", "deny"],
];

/**
 * @param {Api} api
 * @returns {Command}
 */
export function worldCommand(api) {
  return {
    name: "world",
    description: "Review vion's law and answer paused calls (owner only)",
    acceptsArgs: true,
    requireAuth: true,
    // The host tells a command whether the sender is the owner only if it names a scope.
    requiredScopes: ["operator.admin"],
    async handler(ctx) {
      if (ctx.senderIsOwner !== true) return { text: "/world is for the owner only." };
      const args = argumentsOf(ctx.args ?? "");
      if (!args) return { text: verbatim(FORMS.map(([usage]) => `/world ${usage}`).join("\n")) };
      try {
        const workspace = args[1] === "bootstrap" && workspaceOf(api, ctx); // it may not be the deployment's folder
        if (workspace) args.push(workspace);
        const { stdout, stderr } = await run(api, ctx, args, { timeoutMs: TIMEOUT_MS });
        // vion's advice is to set the token in the environment, which here is the agents' too.
        if (stderr.includes("needs the owner's token")) {
          return { text: `This deployment stores no owner's token. At a terminal in its folder, run:\n${verbatim(`vion ${args.join(" ")}`)}` };
        }
        const hint = args[0] === "approvals" && stdout.includes("PAUSE") ? "\nHere: /world allow ID [--always], or /world deny ID" : "";
        return { text: verbatim((stdout + stderr).trimEnd()) + hint };
      } catch (error) {
        return { text: `vion could not be run:\n${verbatim(messageOf(error))}` };
      }
    },
  };
}

/**
 * Returns vion's arguments for what the owner typed, or undefined where that has none of the forms.
 * @param {string} typed
 */
function argumentsOf(typed) {
  // Phones turn two hyphens into a dash.
  const [verb = "", ...rest] = typed.replace(/[–—](?=[a-z])/g, "--").trim().split(/\s+/);
  const form = FORMS.find(([usage]) => usage.split(" ")[0] === verb.toLowerCase());
  if (!form) return undefined;
  const [, pattern, ...command] = form;
  return new RegExp(`^${pattern}$`).test(["", ...rest].join(" ")) ? [...command, ...rest] : undefined;
}

/**
 * Fences text, so that what an agent wrote in it is not rendered.
 * @param {string} text
 */
function verbatim(text) {
  const longest = (text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
