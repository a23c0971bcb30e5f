// Puts OpenClaw's agents under a vion deployment. The plugin translates; the vion binary decides.

/** @import { Api } from "./host.js" */
import { guardCalls } from "./guard.js";
import { screenResults } from "./screen.js";
import { worldCommand } from "./world.js";

export default {
  id: "vion",
  name: "vion",
  /**
   * Nothing here may fail: the host would go on without the plugin, and so without the law.
   * @param {Api} api
   */
  register(api) {
    const { hook, timeoutMs } = guardCalls(api);
    api.on("before_tool_call", hook, { timeoutMs });
    api.registerAgentToolResultMiddleware(screenResults(api), { runtimes: ["openclaw", "codex"] });
    api.registerCommand(worldCommand(api));
  },
};
