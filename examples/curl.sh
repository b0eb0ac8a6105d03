#!/usr/bin/env bash
# A conversation and some reads, with curl alone.
set -euo pipefail
base=${OPENAI_BASE_URL:-http://127.0.0.1:8080/v1}

call() {
  local path=$1
  shift
  curl --silent --show-error --fail-with-body --no-buffer \
    -H "Authorization: Bearer ${OPENAI_API_KEY:-unused}" -H 'Content-Type: application/json' "$base$path" "$@"
}

# With a key of your own, repeating the request never sends the prompt twice.
reply=$(call /chat/completions -H "Idempotency-Key: example-$$-$RANDOM" \
  -d '{"model": "auto", "messages": [{"role": "user", "content": "Name a colour."}]}')
echo "$reply"
[[ $reply =~ \"conversation_id\":\"([0-9a-f-]+)\" ]]
conversation=${BASH_REMATCH[1]}

# Go on in the same conversation, streamed.
call /chat/completions -d '{"model": "auto", "stream": true, "conversation_id": "'"$conversation"'",
  "messages": [{"role": "user", "content": "Name another."}]}'

call /projects
call '/conversations?limit=5'
call "/conversations/$conversation/export?format=markdown"
