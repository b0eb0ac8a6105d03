// Holds a two-turn conversation with one official client, and prints both answers.
const [client, first, second] = process.argv.slice(2);

async function withOpenAI() {
  const { default: OpenAI } = await import("openai");
  const { completions } = new OpenAI({ baseURL: `${process.env.REST_URL}/v1`, apiKey: "unused" }).chat;
  const one = await completions.create({ model: "auto", messages: [{ role: "user", content: first }] });
  const two = await completions
    .stream({ model: "auto", messages: [{ role: "user", content: second }], conversation_id: one.conversation_id })
    .finalChatCompletion();
  return [one, two].map((completion) => completion.choices[0].message.content);
}

async function withMCP() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { SSEClientTransport } = await import("@modelcontextprotocol/sdk/client/sse.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const url = new URL(process.env.MCP_URL);
  const agent = new Client({ name: "test", version: "1" });
  await agent.connect(client === "mcp-sse" ? new SSEClientTransport(new URL("/sse", url)) : new StreamableHTTPClientTransport(url));
  // Having listed the tools, the client checks each result against its schema.
  await agent.listTools();
  const answers = [];
  for (const message of [first, second]) {
    const result = await agent.callTool({ name: "chat_completion", arguments: { message } });
    if (result.structuredContent?.content !== result.content[0].text) throw new Error(JSON.stringify(result));
    const { operation_id, conversation_id } = result.structuredContent;
    for (const [name, args] of [
      ["wait_reply", { operation_id }],
      ["wait_reply", { operation_ids: [operation_id] }],
      ["wait_reply", { conversation_id }],
      ["get_send_status", { operation_id }],
      ["get_send_status", {}],
      ["cancel_turn", { operation_id }],
      ["get_status", {}],
    ]) {
      const other = await agent.callTool({ name, arguments: args });
      if (other.isError) throw new Error(JSON.stringify(other));
    }
    answers.push(result.content[0].text);
  }
  await agent.close();
  return answers;
}

console.log(JSON.stringify(await (client === "openai" ? withOpenAI() : withMCP())));
