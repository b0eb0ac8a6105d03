package paging

import "chatgpt-web2api/internal/cache"

// EnvelopeBytes is left for the fields around a page's items.
const EnvelopeBytes = 700

// Window asks for part of a list.
type Window struct {
	Offset int
	// Limit and MaxBytes are 0 for no limit.
	Limit, MaxBytes int
	Fresh           bool
}

// Position says where a page lies in its list.
type Position struct {
	Offset     int  `json:"offset"`
	HasMore    bool `json:"has_more"`
	NextOffset *int `json:"next_offset,omitempty" jsonschema:"The offset of the next page"`
	Total      *int `json:"total,omitempty" jsonschema:"Missing until the whole list has been read"`
	cache.Freshness
}

// AskForMore is the next step for a page that is not the last. It takes the next offset.
const AskForMore = "For more, ask again with offset %d."
