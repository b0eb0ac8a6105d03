//go:build ignore

// Two turns with the OpenAI Go SDK: go run examples/chat.go
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

func ask(text string) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{Model: "auto", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(text)}}
}

func main() {
	ctx := context.Background()
	client := openai.NewClient(
		option.WithBaseURL(cmp.Or(os.Getenv("OPENAI_BASE_URL"), "http://127.0.0.1:8080/v1")),
		option.WithAPIKey(cmp.Or(os.Getenv("OPENAI_API_KEY"), "unused")),
	)

	var response *http.Response
	first, err := client.Chat.Completions.New(ctx, ask("Name a colour."), option.WithResponseInto(&response))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(first.Choices[0].Message.Content)

	sameConversation := option.WithJSONSet("conversation_id", response.Header.Get("X-Conversation-ID"))
	stream := client.Chat.Completions.NewStreaming(ctx, ask("Name another."), sameConversation)
	for stream.Next() {
		for _, choice := range stream.Current().Choices {
			fmt.Print(choice.Delta.Content)
		}
	}
	if err := stream.Err(); err != nil {
		log.Fatal(err)
	}
	fmt.Println()
}
