package page

// Controls are what controls.js reports of the composer, besides its editor.
type Controls struct {
	Picker Picker `json:"picker"`
	// Plus opens the menu whose rows are Tools. One that is chosen becomes a pill in the editor.
	Plus  bool      `json:"plus"`
	Tools []ToolRow `json:"tools"`
	Pills int       `json:"pills"`

	FileInput bool `json:"fileInput"`
	Uploading bool `json:"uploading"`

	// Temporary is the page's own word. The flag in its address proves nothing.
	Temporary      bool `json:"temporary"`
	TemporaryIntro bool `json:"temporaryIntro"`
}

// ToolRow is a row of the plus menu.
type ToolRow struct {
	Label string `json:"label"`
	// Tool is its key among the labels of tools, or "" for an app.
	Tool     string `json:"tool"`
	Disabled bool   `json:"disabled"`
}
