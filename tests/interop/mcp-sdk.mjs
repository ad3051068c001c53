// node mcp-sdk.mjs: lists and calls every tool with the official SDK's client, and prints their names.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

const require = createRequire(`${process.env.PACKAGES}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "interop", version: "1" });
client.onerror = (error) => assert.fail(error);
await client.connect(new StdioClientTransport(JSON.parse(process.env.SETUP).mcpServers.dshboard));
await client.ping();
assert.match(client.getInstructions(), /Invent nothing/);

const called = new Set();
async function call(name, args) {
	const { content, isError } = await client.callTool({ name, arguments: args });
	assert.ok(!isError, `${name}: ${content[0].text}`);
	called.add(name);
	return JSON.parse(content[0].text);
}

const { id, rev } = await call("task_create", { title: "From the SDK", tags: ["mcp"] });
assert.equal((await call("task_update", { id, rev, status: "blocked" })).status, "blocked");
assert.ok((await client.callTool({ name: "task_update", arguments: { id, rev, title: "x" } })).isError);
assert.equal((await call("task_get", { id })).createdBy, "model");
assert.equal((await call("task_list", { tags: ["mcp"] })).total, 1);
assert.equal((await call("task_delete", { id })).deleted, id);

const plan = await call("task_orchestrate", { objective: "Look around", planOnly: true, wait: 30 });
const taskId = plan.tasks[0].id;
assert.equal((await call("orchestra_dispatch", { taskId, wait: 30 })).state, "review");
assert.equal((await call("orchestra_accept", { taskId, pass: true })).state, "review");
// A model's pass is only advice, so a person has to accept the result.
execFileSync("dshboard", ["accept", taskId]);
assert.equal((await call("orchestra_board", { boardId: plan.id })).status, "completed");

const agent_id = (await call("subagent", { prompt: "Question", wait: 30 })).id;
assert.equal((await call("subagent_fork", { prompt: "More", from: agent_id, wait: 30 })).answer, "Answer.");
await call("send_message", { agent_id, message: "slowly" });
await assert.rejects(client.callTool({ name: "list_agents", arguments: { wait: 30 } }, undefined, { timeout: 200 }));
await call("interrupt_agent", { agent_id });
assert.equal((await call("list_agents", { agent_id, wait: 30 })).state, "stopped");

const { tools } = await client.listTools();
assert.deepEqual(new Set(tools.map((tool) => tool.name)), called);
console.log([...called].join(" "));
await client.close();
