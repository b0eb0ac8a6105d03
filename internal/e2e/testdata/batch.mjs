// Runs a batch of Responses with the official client. "create WORD..." prints its id, and "collect ID" its answers.
import { setTimeout as delay } from "node:timers/promises";
import OpenAI, { toFile } from "openai";

const [step, ...args] = process.argv.slice(2);
const client = new OpenAI({ baseURL: `${process.env.REST_URL}/v1`, apiKey: "unused" });
const endpoint = "/v1/responses";

async function create() {
  const lines = args.map((word) => JSON.stringify({ custom_id: word, method: "POST", url: endpoint, body: { model: "auto", input: word } }));
  const file = await client.files.create({ file: await toFile(Buffer.from(lines.join("\n")), "in.jsonl"), purpose: "batch" });
  return client.batches.create({ input_file_id: file.id, endpoint, completion_window: "24h" });
}

async function collect() {
  let batch = await client.batches.retrieve(args[0]);
  while (batch.status === "in_progress" || batch.status === "finalizing") {
    await delay(100);
    batch = await client.batches.retrieve(args[0]);
  }
  const output = await (await client.files.content(batch.output_file_id)).text();
  const results = output.trim().split("\n").map((line) => JSON.parse(line));
  const listed = [];
  for await (const each of client.batches.list({ limit: 1 })) listed.push(each.id);
  return {
    status: (await client.batches.cancel(batch.id)).status,
    answers: Object.fromEntries(results.map((result) => [result.custom_id, result.response.body.output[0].content[0].text])),
    listed,
  };
}

console.log(JSON.stringify(await (step === "create" ? create() : collect())));
