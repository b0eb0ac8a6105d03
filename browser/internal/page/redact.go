package page

import (
	"slices"
	"strings"
)

const maxPatternSegments = 8

// routeWords are the parts of the site's paths that are known to say nothing of an account.
var routeWords = strings.Fields(`
	api auth session backend-api backend-alt backend-anon unauth-mweb updates cdn assets cdn-cgi challenge-platform c g project
	f conversation conversations prepare resume steer_turn init id rename batch messages stream_status stop_conversation textdocs async-status
	sentinel chat-requirements finalize req ping models accounts check me settings user celsius ws
	global search gizmos snorlax sidebar bootstrap projects memories about_you summary stream
	files download upload uploaded process_upload_stream library raw estuary content interpreter
	aip connectors links system_hints tasks pins share ces v1 lat r`)

// PathPattern returns a path with its query left out, and * for every part that
// is not a known word: any other may be an id, a title or a file's name.
func PathPattern(path string) string {
	path, _, _ = strings.Cut(path, "?")
	segments := strings.SplitN(strings.TrimPrefix(path, "/"), "/", maxPatternSegments)
	for i, segment := range segments {
		if segment != "" && !slices.Contains(routeWords, segment) {
			segments[i] = "*"
		}
	}
	return "/" + strings.Join(segments, "/")
}
