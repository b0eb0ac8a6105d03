// With one client: a streamed tool round trip, then structured output.
import { z } from "zod";

const [client] = process.argv.slice(2);
const useResponses = client.endsWith("-responses");
const options = { baseURL: `${process.env.REST_URL}/v1`, apiKey: "unused" };
const model = "auto";
const question = "Weather in Paris?";
const schema = z.object({ city: z.string() });
const weather = ({ city }) => `${city}: 12 C`;
let streamed = "";

async function openaiChat(openai, { zodFunction, zodResponseFormat }) {
  const tools = [zodFunction({ name: "weather", parameters: schema, function: weather })];
  await openai.chat.completions
    .runTools({ model, stream: true, tools, messages: [{ role: "user", content: question }] })
    .on("content", (delta) => (streamed += delta))
    .finalContent();
  const response_format = zodResponseFormat(schema, "answer");
  const completion = await openai.chat.completions.parse({ model, response_format, messages: [{ role: "user", content: client }] });
  return completion.choices[0].message.parsed;
}

async function openaiResponses(openai, { zodResponsesFunction, zodTextFormat }) {
  const tools = [zodResponsesFunction({ name: "weather", parameters: schema })];
  const input = [{ role: "user", content: question }];
  for (let step = 0; step < 2; step++) {
    const { output } = await openai.responses
      .stream({ model, tools, input })
      .on("response.output_text.delta", ({ delta }) => (streamed += delta))
      .finalResponse();
    input.push(...output);
    for (const call of output.filter((item) => item.type === "function_call")) {
      input.push({ type: "function_call_output", call_id: call.call_id, output: weather(call.parsed_arguments) });
    }
  }
  return (await openai.responses.parse({ model, input: client, text: { format: zodTextFormat(schema, "answer") } })).output_parsed;
}

const run = {
  async openai() {
    const { default: OpenAI } = await import("openai");
    return (useResponses ? openaiResponses : openaiChat)(new OpenAI(options), await import("openai/helpers/zod"));
  },
  async "ai-sdk"() {
    const { generateText, Output, stepCountIs, streamText, tool } = await import("ai");
    const provider = useResponses
      ? (await import("@ai-sdk/openai")).createOpenAI(options)
      : (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({ name: "local", ...options });
    const tools = { weather: tool({ inputSchema: schema, execute: weather }) };
    for await (const part of streamText({ model: provider(model), prompt: question, tools, stopWhen: stepCountIs(2) }).fullStream) {
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta") streamed += part.text;
    }
    return (await generateText({ model: provider(model), prompt: client, output: Output.object({ schema }) })).output;
  },
  async langchain() {
    const { ChatOpenAI } = await import("@langchain/openai");
    const { tool } = await import("@langchain/core/tools");
    const chat = new ChatOpenAI({ model, apiKey: options.apiKey, configuration: options, useResponsesApi: useResponses });
    const weatherTool = tool(weather, { name: "weather", schema });
    const messages = [{ role: "user", content: question }];
    for (let step = 0; step < 2; step++) {
      let answer;
      for await (const chunk of await chat.bindTools([weatherTool]).stream(messages)) {
        streamed += chunk.text;
        answer = answer?.concat(chunk) ?? chunk;
      }
      messages.push(answer, ...(await Promise.all(answer.tool_calls.map((call) => weatherTool.invoke(call)))));
    }
    return chat.withStructuredOutput(schema).invoke(client);
  },
};

const parsed = await run[client.replace("-responses", "")]();
console.log(JSON.stringify({ streamed, parsed }));
