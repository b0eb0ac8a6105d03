package e2e

import (
	"encoding/json"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"chatgpt-web2api/internal/sim"
)

func TestOfficialClientsHoldAConversation(t *testing.T) {
	newRig(t, setup{layout: sim.LayoutB}).talkWithOfficialClients()
}

// talkWithOfficialClients has each client complete two turns in one conversation of its own.
func (r *rig) talkWithOfficialClients() {
	t := r.t
	twoTurns := func(name string, talk func(first, second string) []string) {
		before := len(r.site.Prompts())
		answers := talk(name+" one", name+" two")
		prompts := r.site.Prompts()[before:]
		equal(t, name+": prompts", len(prompts), 2)
		equal(t, name+": the first answer", answers[0], echo(name+" one"))
		equal(t, name+": the second answer", answers[1], echo(name+" two"))
		equal(t, name+": the first turn began a chat", prompts[0].New, true)
		equal(t, name+": the second turn's conversation", prompts[1].ConversationID, prompts[0].ConversationID)
	}
	twoTurns("openai-go", r.talkInGo)
	for _, client := range []string{"openai", "mcp-http", "mcp-sse"} {
		twoTurns(client, func(first, second string) []string {
			result := r.node("two-turns.mjs", client, first, second).want(200)
			return []string{result.str("0"), result.str("1")}
		})
	}
}

func (r *rig) talkInGo(first, second string) []string {
	client := openai.NewClient(option.WithBaseURL(r.REST+"/v1"), option.WithAPIKey("unused"))
	params := openai.ChatCompletionNewParams{Model: "auto", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(first)}}
	completion, err := client.Chat.Completions.New(bounded(r.t), params)
	check(r.t, err)
	var extras struct {
		ConversationID string `json:"conversation_id"`
	}
	check(r.t, json.Unmarshal([]byte(completion.RawJSON()), &extras))

	params.Messages = append(params.Messages, completion.Choices[0].Message.ToParam(), openai.UserMessage(second))
	stream := client.Chat.Completions.NewStreaming(bounded(r.t), params, option.WithJSONSet("conversation_id", extras.ConversationID))
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		equal(r.t, "whether the chunk fits the stream", whole.AddChunk(stream.Current()), true)
	}
	check(r.t, stream.Err())
	return []string{completion.Choices[0].Message.Content, whole.Choices[0].Message.Content}
}
