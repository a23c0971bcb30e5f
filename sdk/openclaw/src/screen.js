// Checks each tool result before the model sees it.

/** @import { Api, ResultMiddleware, ToolResult } from "./host.js" */
import { ask, callerOf, messageOf } from "./vion.js";

/**
 * @param {Api} api
 * @returns {ResultMiddleware}
 */
export function screenResults(api) {
  return async ({ toolCallId, result }, ctx) => {
    try {
      /** @type {string[]} */
      const texts = [];
      mapTexts(result, (text) => texts.push(text));
      const { status, reason, texts: shown } = await ask(api, ctx, ["screen"], { ...callerOf(api, ctx, toolCallId), texts });
      if (status === "ALLOW") return undefined;
      if (!Array.isArray(shown) || shown.length !== texts.length) return withheld(`vion withheld the result: ${reason}`);
      let next = 0;
      const clean = /** @type {ToolResult} */ (mapTexts(result, () => shown[next++]));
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

/**
 * Copies a value with each string changed, apart from the bytes of images. The details of a result
 * count as its content does: the host stores them, and hands them to scripts in code mode.
 * @param {unknown} value
 * @param {(text: string) => unknown} change
 * @returns {unknown}
 */
function mapTexts(value, change) {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  const isImage = "type" in value && value.type === "image";
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, isImage && key === "data" ? item : mapTexts(item, change)]));
}
