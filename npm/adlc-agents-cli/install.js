// Swaps the `adlc` bin for the native binary, since Node's start would be paid on every prompt and tool call.
"use strict";

const { chmodSync, copyFileSync, renameSync } = require("node:fs");
const { join } = require("node:path");

const binary = require("./native.js").find();
const bin = join(__dirname, "bin", "adlc");

// On Windows, and under other package managers, the bin is behind a shim that hands it to Node.
if (binary && process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/")) {
  try {
    copyFileSync(binary, `${bin}.new`);
    chmodSync(`${bin}.new`, 0o755);
    renameSync(`${bin}.new`, bin);
  } catch (error) {
    console.error(`adlc will start through Node, which is slower: ${error}`);
  }
}
