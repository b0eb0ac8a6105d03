// Generates and edits pictures with the official SDK and with the AI SDK.
import { createOpenAI } from "@ai-sdk/openai";
import { generateImage } from "ai";
import OpenAI, { toFile } from "openai";

const options = { baseURL: `${process.env.REST_URL}/v1`, apiKey: "unused" };
const { images } = new OpenAI(options);
const model = "gpt-image-1";

const generated = (await images.generate({ model, prompt: "generate" })).data[0].b64_json;
const bytes = Buffer.from(generated, "base64");
const image = [await toFile(bytes), await toFile(bytes, "photo.jpg")];
const { url } = (await images.edit({ image, prompt: "edit", response_format: "url" })).data[0];
const edited = Buffer.from(await (await fetch(url)).arrayBuffer()).toString("base64");
const events = [];
for await (const event of await images.edit({ model, image: image[0], prompt: "stream", stream: true, partial_images: 2 })) {
  events.push(`${event.type} ${event.b64_json}`);
}
const refusal = await images.generate({ model, prompt: "refuse" }).catch((error) => `${error.code}: ${error.message}`);
const other = await generateImage({ model: createOpenAI(options).image(model), prompt: { text: "ai-sdk", images: [bytes] } });
console.log(JSON.stringify({ generated, edited, events, refusal, other: other.image.base64 }));
