// Asks with a client's default retries. Its first attempt times out before the
// answer, which the site holds back until the client has tried again.
const [client, retriedURL] = process.argv.slice(2);
const baseURL = `${process.env.REST_URL}/v1`;
let attempts = 0;

const timeout = 500;

async function impatientFetch(url, init) {
  if (++attempts > 1) {
    // Without the client's timer, so that a busy machine cannot use up its retries.
    const response = fetch(url, { ...init, signal: undefined });
    await fetch(retriedURL);
    return response;
  }
  if (client !== "ai-sdk") return fetch(url, init);
  // The AI SDK has no timer of its own that it retries after: Node's header timeout ends its wait, in this form.
  const timer = new AbortController();
  setTimeout(() => timer.abort(), timeout);
  return fetch(url, { ...init, signal: timer.signal }).catch((cause) => {
    throw new TypeError("fetch failed", { cause });
  });
}

const ask = {
  async openai() {
    const { default: OpenAI } = await import("openai");
    const openai = new OpenAI({ baseURL, apiKey: "unused", timeout, fetch: impatientFetch });
    const completion = await openai.chat.completions.create({ model: "auto", messages: [{ role: "user", content: client }] });
    return completion.choices[0].message.content;
  },
  async "ai-sdk"() {
    const { generateText } = await import("ai");
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    const model = createOpenAICompatible({ name: "local", baseURL, fetch: impatientFetch })("auto");
    return (await generateText({ model, prompt: client })).text;
  },
  async langchain() {
    const { ChatOpenAI } = await import("@langchain/openai");
    const model = new ChatOpenAI({ model: "auto", apiKey: "unused", timeout, configuration: { baseURL, fetch: impatientFetch } });
    return (await model.invoke(client)).content;
  },
};

console.log(JSON.stringify({ answer: await ask[client]() }));
