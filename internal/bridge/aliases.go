package bridge

import (
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/engine"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/models"
	"chatgpt-web2api/internal/site"
	"chatgpt-web2api/internal/turn"
)

// This file keeps the old names that package browser still uses.

// The old names.
type (
	Bar           = models.Restriction
	BrowserStatus = engine.BrowserStatus
	Choice        = models.Choice
	Draft         = engine.Draft
	Drift         = engine.Drift
	Error         = errcode.Error
	FailedRequest = diag.FailedRequest
	Family        = models.Family
	File          = turn.File
	Options       = turn.Options
	PageSurvey    = diag.PageSurvey
	Place         = engine.Destination
	Setting       = models.Setting
	SiteRequest   = site.Request
	SiteResponse  = site.Response
	Stop          = models.EffortLevel
	Stream        = engine.Stream
	Tab           = engine.Tab
	TabStatus     = engine.TabStatus
	Tier          = turn.Tier
	TurnQuery     = turn.Query
	Upload        = files.Upload
	Verdict       = engine.Verdict
	Wire          = engine.TrafficSink
)

// The old names.
const (
	Block         = engine.Block
	Capture       = engine.Capture
	Locked        = models.Locked
	ModeChat      = turn.ModeChat
	ModeWork      = turn.ModeWork
	Pass          = engine.Pass
	TierExtraHigh = turn.TierExtraHigh
	TierHigh      = turn.TierHigh
	TierInstant   = turn.TierInstant
	TierMedium    = turn.TierMedium
	TierPro       = turn.TierPro
	UsedUp        = models.UsedUp
)

// The old names.
var (
	AsError                = errcode.From
	CodeAccountWarning     = errcode.AccountWarning
	CodeBrowserUnavailable = errcode.BrowserUnavailable
	CodeChallenge          = errcode.Challenge
	CodeComparison         = errcode.ComparisonPending
	CodeConversationFull   = errcode.ConversationFull
	CodeDraft              = errcode.DraftInComposer
	CodeGenerating         = errcode.Generating
	CodeModelAllowance     = errcode.ModelAllowance
	CodeModelUnavailable   = errcode.ModelUnavailable
	CodeNavigation         = errcode.NavigationFailed
	CodePageUnusable       = errcode.PageUnusable
	CodePermissionCard     = errcode.PermissionCard
	CodeRateLimited        = errcode.RateLimited
	CodeSendIgnored        = errcode.SendIgnored
	CodeShuttingDown       = errcode.ShuttingDown
	CodeSignedOut          = errcode.SignedOut
	CodeSiteUnreachable    = errcode.SiteUnreachable
	CodeTabLost            = errcode.TabLost
	CodeTemporaryGone      = errcode.TemporaryGone
	CodeTemporaryUnproven  = errcode.TemporaryUnproven
	CodeToolUnavailable    = errcode.ToolUnavailable
	CodeTurnFailed         = errcode.TurnFailed
	CodeUploadFailed       = errcode.UploadFailed
	ErrNotClicked          = engine.ErrNotClicked
	ErrPageChanged         = engine.ErrPageChanged
	ErrSendUnseen          = engine.ErrSendUnseen
	Invalid                = errcode.Invalid
	IsOurDraft             = engine.IsOurDraft
	LeftoverFiles          = engine.LeftoverFiles
	TierNamed              = turn.TierNamed
	VersionOf              = models.VersionOf
)
