package main

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/models"
)

func modelsCommand() *cobra.Command {
	return accountListing(&cobra.Command{Use: "models", Short: "List your account's models, for ask --model", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, daemon *client.Client, query url.Values) error {
			return printListing(command, daemon, "/v1/models?"+query.Encode(), "models", []string{"MODEL", "STATUS", "EFFORTS", "TOKENS", "TITLE"}, modelRow)
		})
}

func modelRow(model models.Info) []string {
	status, efforts, limit := string(model.Status), []string{}, ""
	if !model.ResetsAt.IsZero() {
		status += " until " + localTime(model.ResetsAt)
	}
	for _, effort := range model.Efforts {
		efforts = append(efforts, string(effort))
	}
	if model.MaxTokens > 0 {
		limit = strconv.Itoa(model.MaxTokens)
	}
	return []string{model.ID, status, strings.Join(efforts, ","), limit, model.Title}
}
