// Walks one of the skill's modes with the official MCP client, over stdio, and prints what it ended with.
import { execFileSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [mode, command, stateDir, outFile] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["--state-dir", stateDir] }));
// Having listed the tools, the client checks each result against its schema.
await client.listTools();

async function call(name, args = {}) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

async function collect(turn) {
  while (turn.status === "running") turn = await call("wait_reply", { operation_id: turn.operation_id });
  return turn;
}

let rounds = 0;
// The wait is too short on purpose: every answer is collected, and none is asked for twice.
const round = async (args) => collect(await call("chat_completion", { ...args, operation_id: `${mode}-r${++rounds}`, timeout_seconds: 0.001 }));

const modes = {
  async A() {
    const { id, last_message_id } = await call("get_conversation", { title: "trip plan", tail: 4 });
    let turn = { message_id: last_message_id, content: "" };
    while (!turn.content.includes("stage is done")) turn = await round({ conversation_id: id, message: "继续", if_last_message_id: turn.message_id });
    await call("export_to_file", { conversation_id: id, out_file: outFile });
    return turn.content;
  },
  async B() {
    let turn = await round({ message: "Find my Node's platform.", new_conversation: true, project_id: "Notes" });
    for (let asked; (asked = /^Print: (process\.\w+)$/.exec(turn.content)); ) {
      const evidence = execFileSync(process.execPath, ["-p", asked[1]]).toString().trim();
      turn = await round({ conversation_id: turn.conversation_id, message: `Result: ran it\nEvidence: ${evidence}\nBlockers: none` });
    }
    return turn.content;
  },
  async C() {
    const blind = await call("chat_completion", { message: "Tabs or spaces?", new_conversation: true, wait: false });
    const status = await call("get_send_status", { operation_id: blind.operation_id });
    if (JSON.stringify([blind, status]).includes("Spaces,")) throw new Error("the answer showed before ours was written");
    let turn = await collect(blind);
    while (!turn.content.includes("I agree") && rounds < 5) {
      turn = await round({ conversation_id: turn.conversation_id, message: `[PEER R${rounds + 1}]\nTopic: indentation\nPosition: tabs` });
    }
    return turn.content.includes("I agree") ? "agreed" : "disagreed";
  },
  async D() {
    const [{ id }] = (await call("search_conversations", { query: "weekly" })).conversations;
    const [{ gizmo_id: project_id }] = (await call("list_conversations", { project_id: "Notes" })).conversations;
    let page = await call("get_conversation", { conversation_id: id, tail: 1 });
    page = await call("get_conversation", { conversation_id: id, cursor: page.next_cursor });
    await call("export_to_file", { conversation_id: id, out_file: outFile });
    const [{ name }] = (await call("get_project_files", { project_id })).files;
    const file = await call("get_project_files", { project_id, file: name });
    return [page.messages[0].content, file.content.split("\n")[0], (await call("get_memories")).memories[0].content].join(" | ");
  },
};

console.log(JSON.stringify({ outcome: await modes[mode](), rounds }));
await client.close();
