package page

// Picker is what picker.js reports of the model picker.
type Picker struct {
	Trigger Trigger `json:"trigger"`
	Open    bool    `json:"open"`
	// Fading is a menu that is closed and still in the page.
	Fading bool    `json:"fading"`
	Slider *Slider `json:"slider"`
	// Rows are models and tiers alike: the site gives both the same role.
	Rows []Row `json:"rows"`
	// Submenus are the labels of the items that lead to another view of the menu, in the order to try them.
	Submenus []string `json:"submenus"`
	Tooltip  string   `json:"tooltip"`
}

// Named is a label, with the tier that it names in a language that we know.
type Named struct {
	Label string `json:"label"`
	Tier  string `json:"tier"`
}

// Trigger is the closed picker. In layout C it does not show the model.
type Trigger struct {
	Named
	Text  string `json:"text"`
	Ready bool   `json:"ready"`
	// Effort reads "medium" for Pro too.
	Effort string `json:"effort"`
	// Pressed is "true" or "false" on a Think pill, which has no menu.
	Pressed string `json:"pressed"`
}

// Slider is the control for effort. Its positions count from 0.
type Slider struct {
	Named
	At      int   `json:"at"`
	Count   int   `json:"count"`
	Locked  []int `json:"locked"`
	InFront bool  `json:"inFront"`
}

// Row is one choice in the menu. It can be read, but not chosen, unless InFront.
type Row struct {
	Named
	Latest   bool `json:"latest"`
	Default  bool `json:"default"`
	Checked  bool `json:"checked"`
	Disabled bool `json:"disabled"`
	InFront  bool `json:"inFront"`
}
