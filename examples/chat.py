"""Two turns with the OpenAI Python SDK: pip install openai; python3 chat.py"""

import os

from openai import OpenAI

client = OpenAI(
    base_url=os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8080/v1"),
    api_key=os.environ.get("OPENAI_API_KEY", "unused"),
)

first = client.chat.completions.create(model="auto", messages=[{"role": "user", "content": "Name a colour."}])
print(first.choices[0].message.content)

stream = client.chat.completions.create(
    model="auto",
    messages=[{"role": "user", "content": "Name another."}],
    extra_body={"conversation_id": first.conversation_id},
    stream=True,
)
for chunk in stream:
    for choice in chunk.choices:
        print(choice.delta.content or "", end="", flush=True)
print()
