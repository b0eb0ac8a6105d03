// Two turns with the OpenAI Node SDK: npm install openai; node chat.mjs
import OpenAI from "openai";

const client = new OpenAI({
  baseURL: process.env.OPENAI_BASE_URL ?? "http://127.0.0.1:8080/v1",
  apiKey: process.env.OPENAI_API_KEY ?? "unused",
});

const { data: first, response } = await client.chat.completions
  .create({ model: "auto", messages: [{ role: "user", content: "Name a colour." }] })
  .withResponse();
console.log(first.choices[0].message.content);

const sameConversation = { conversation_id: response.headers.get("X-Conversation-ID") };
const stream = await client.chat.completions.create({
  model: "auto",
  messages: [{ role: "user", content: "Name another." }],
  stream: true,
  ...sameConversation,
});
for await (const chunk of stream) process.stdout.write(chunk.choices[0]?.delta.content ?? "");
console.log();
