// Checks each tool result before the model sees it.

/** @import { Api, ResultMiddleware } from "./host.js" */
import { ask, callerOf, messageOf } from "./vion.js";

/**
 * @param {Api} api
 * @returns {ResultMiddleware}
 */
export function screenResults(api) {
  return async ({ toolCallId, result }, ctx) => {
    try {
      // The details count as the content does: the host stores them, and hands them to scripts in code mode.
      const { status, reason, result: clean } = await ask(api, ctx, ["screen"], { ...callerOf(api, ctx, toolCallId), result });
      if (status === "ALLOW") return undefined;
      if (!clean) return withheld(`vion withheld the result: ${reason}`);
      return { result: { ...clean, content: [...clean.content, { type: "text", text: `vion: ${reason}` }] } };
    } catch (error) {
      const text = `The tool ran, but vion could not check its result, which is withheld: ${messageOf(error)}`;
      api.logger.warn(text);
      return withheld(text);
    }
  };
}

/** @param {string} text */
const withheld = (text) => ({ result: { content: [{ type: "text", text }], details: { status: "error" } } });
