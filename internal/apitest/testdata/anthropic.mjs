// With Anthropic's SDK: a tool round trip, streamed and whole, then structured output, a count and two errors.
import Anthropic from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { z } from "zod";

const options = { baseURL: process.env.REST_URL, apiKey: "secret", authToken: null };
const client = new Anthropic(options);
const base = { model: "claude-sonnet-5", max_tokens: 1024 };
const tools = [{ name: "weather", input_schema: { type: "object", properties: { city: { type: "string" } } } }];

async function roundTrip(send) {
  const messages = [{ role: "user", content: "Weather in Paris?" }];
  const request = { ...base, tools, messages, thinking: { type: "adaptive" } };
  const first = await send(request);
  const call = first.content.at(-1);
  messages.push(
    { role: "assistant", content: first.content },
    { role: "user", content: [{ type: "tool_result", tool_use_id: call.id, content: `${call.input.city}: 12 C` }] },
  );
  const second = await send(request);
  return {
    blocks: [...first.content, ...second.content].map((block) => block.text ?? block.name ?? (block.signature && block.thinking.includes("Think."))),
    reasons: [first.stop_reason, second.stop_reason],
    counted: second.usage.output_tokens > 0 && second.usage.input_tokens === (await client.messages.countTokens(request)).input_tokens,
  };
}

const failure = (error) => `${error.constructor.name} ${error.error.type} ${error.error.error.type}`;
const ask = (content) => ({ ...base, messages: [{ role: "user", content }] });
const format = zodOutputFormat(z.object({ city: z.string() }));

console.log(
  JSON.stringify({
    streamed: await roundTrip((request) => client.messages.stream(request).finalMessage()),
    whole: await roundTrip((request) => client.messages.create(request)),
    parsed: (await client.messages.parse({ ...ask("Capital?"), output_config: { format } })).parsed_output,
    broken: await client.messages.stream(ask("Break.")).finalMessage().catch(failure),
    wrongKey: await new Anthropic({ ...options, apiKey: "wrong" }).messages.create(ask("Hello")).catch(failure),
  }),
);
