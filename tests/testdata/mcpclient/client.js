// Drives an MCP server with the official client. Usage: node client.js URL, with the token in TOKEN.
// Each line of input is {} to list the tools, or {name, arguments} to call one. Each line of output
// is the answer, or {error: {code, message}}; the first is what the handshake told.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/**
 * @param {() => Promise<object>} step
 * @returns {Promise<void>}
 */
async function report(step) {
  try {
    console.log(JSON.stringify(await step()));
  } catch (thrown) {
    const { code, message } = /** @type {Error & {code?: number}} */ (thrown);
    console.log(JSON.stringify({ error: { code, message } }));
  }
}

const client = new Client({ name: "xagent-test", version: "1.0.0" });
const requestInit = { headers: { Authorization: `Bearer ${process.env.TOKEN}` } };
await report(async () => {
  await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { requestInit }));
  return { server: client.getServerVersion(), instructions: client.getInstructions() };
});
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {{name: string, arguments?: Record<string, unknown>}} */
  const request = JSON.parse(line);
  await report(() => (request.name ? client.callTool(request) : client.listTools()));
}
await client.close();
