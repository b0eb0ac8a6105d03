package mcp

import (
	"context"
	"fmt"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/errcode"
)

const (
	jsonType      = "application/json"
	projectScheme = "chatgpt://projects/"
)

func (s *Server) addResources() {
	s.tools.AddResource(
		protocol.NewResource("chatgpt://models", "Models", protocol.WithResourceDescription("The models that the account offers"), protocol.WithMIMEType(jsonType)),
		jsonResource(func(ctx context.Context, _ string) (any, error) {
			offers, _, err := s.core.Models.List(ctx, false)
			return offers, err
		}))
	s.tools.AddResource(
		protocol.NewResource("chatgpt://account", "Account", protocol.WithResourceDescription("Who is signed in"), protocol.WithMIMEType(jsonType)),
		jsonResource(func(context.Context, string) (any, error) { return s.core.Diag.Account(), nil }))
	s.tools.AddResourceTemplate(
		protocol.NewResourceTemplate(projectScheme+"{project_id}", "Project",
			protocol.WithTemplateDescription("A project with its instructions and the list of its files"), protocol.WithTemplateMIMEType(jsonType)),
		jsonResource(func(ctx context.Context, uri string) (any, error) {
			return s.core.Account.Project(ctx, strings.TrimPrefix(uri, projectScheme), false)
		}))
	// Clients list resources as they connect, which must not spend the account's reads.
	s.tools.GetHooks().AddAfterListResources(func(_ context.Context, _ any, _ *protocol.ListResourcesRequest, result *protocol.ListResourcesResult) {
		for _, project := range s.core.Account.KnownProjects() {
			result.Resources = append(result.Resources, protocol.NewResource(projectScheme+project.ID, project.Name, protocol.WithMIMEType(jsonType)))
		}
	})
}

func jsonResource(load func(ctx context.Context, uri string) (any, error)) func(context.Context, protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
	return func(ctx context.Context, request protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
		ctx, cancel := context.WithTimeout(ctx, defaultWait)
		defer cancel()
		value, err := load(ctx, request.Params.URI)
		if err != nil {
			return nil, explained(err)
		}
		return []protocol.ResourceContents{protocol.TextResourceContents{URI: request.Params.URI, MIMEType: jsonType, Text: asJSON(value)}}, nil
	}
}

// explained is a failure for a request that has no isError result.
func explained(err error) error {
	failure := errcode.From(err)
	return fmt.Errorf("%w. Next: %s (%s)", failure, failure.Next, failure.Code)
}
