// A scratch deployment of the real binary, which VION_BIN names.

import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

if (!process.env.VION_BIN) throw new Error("set VION_BIN to the vion executable: go build -o vion ./cmd/vion");
export const binary = resolve(process.env.VION_BIN);

export const home = realpathSync(mkdtempSync(join(tmpdir(), "vion-openclaw-")));
after(() => rmSync(home, { recursive: true, force: true }));
for (const name of Object.keys(process.env)) {
  if (/^(VION|TELEGRAM|XDG|OPENCLAW)_/.test(name)) delete process.env[name];
}
Object.assign(process.env, { HOME: home, USERPROFILE: home, AppData: home });

const LAW = `# VION.md

## Settings

- Edits: pending

## Imports

- \`vion:secrets\`
- \`vion:machine\`
- \`vion:repository\`
`;

const agent = (id, alias, permission) =>
  `\`\`\`\nAGENT_ID : ${id}\nALIASES : ${alias}\nSTATUS : ACTIVE\nPERMISSIONS :\n  - ${permission}\n\`\`\`\n`;

/** The law pauses this command. Like every command in these tests, it is only judged. */
export const PAUSED = "git push --force";
export const PASSWORD = ["hunter", "2"].join("");

export function deploy(...initFlags) {
  const dir = mkdtempSync(join(home, "workspace-"));
  const law = join(dir, "constitution", "VION.md");
  mkdirSync(join(dir, "constitution"));
  writeFileSync(law, LAW);
  writeFileSync(join(dir, "constitution", "IDENTITY.md"), agent("VION-DEV-001", "main", "Anything : EXECUTE") + agent("VION-RSC-001", "reader", "Files : READ"));
  const vion = (...args) => execFileSync(binary, args, { cwd: dir, encoding: "utf8", stdio: "pipe" });
  vion("init", ...initFlags);
  const approvals = () => JSON.parse(vion("approvals", "--json"));
  return {
    dir,
    vion,
    approvals,
    ledger: () => readFileSync(join(dir, ".vion", "ledger.jsonl"), "utf8"),
    editLaw: (text) => appendFileSync(law, text),
    nextApproval: () => until(() => approvals()[0]?.id),
  };
}

export async function until(found) {
  for (let tries = 0; tries < 400; tries++) {
    const value = found();
    if (value) return value;
    await sleep(25);
  }
  throw new Error(`it never came true: ${found}`);
}
