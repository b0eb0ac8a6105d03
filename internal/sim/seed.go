package sim

import "time"

// What a new account holds, besides two memories.
const (
	// NotesProject is "Notes", with instructions, NotesFile and NotesChat.
	NotesProject = "g-p-00000000000000000000000000000001"
	// ResearchProject and ResearchTwin are both named "Research".
	ResearchProject = "g-p-00000000000000000000000000000002"
	ResearchTwin    = "g-p-00000000000000000000000000000003"
	// TutorGPT is the custom GPT "Tutor".
	TutorGPT = "g-Tutor1234"
	// NotesFile is "glossary.md".
	NotesFile = "file-Glossary00000000000001"

	// TripChat is "Trip plan": four messages, the last with a citation.
	TripChat = "00000000-0000-4000-8000-0000000000a1"
	// TeaChat is "Green tea": two messages.
	TeaChat = "00000000-0000-4000-8000-0000000000a2"
	// NotesChat is "Meeting outline", in NotesProject.
	NotesChat = "00000000-0000-4000-8000-0000000000a3"
	// ArchivedChat is "Old shopping list".
	ArchivedChat = "00000000-0000-4000-8000-0000000000a4"

	// AccountID is the value for the ChatGPT-Account-Id header.
	AccountID = "00000000-0000-4000-8000-00000000acc0"
	// Profile is the private text in every chat's hidden context.
	Profile = "Private simulated profile: keeps bees on the roof."
)

func profileMessage() *message {
	return hiddenMessage(roleUser, object{
		"content_type": "user_editable_context", "user_profile": Profile, "user_instructions": "Answer plainly.",
	})
}

func (s *Site) seed() {
	s.AddProject(Project{ID: NotesProject, Name: "Notes", Instructions: "Be brief.", Emoji: "book", Theme: "#3A83F7", Files: []File{
		{ID: NotesFile, Name: "glossary.md", MIME: "text/markdown", Data: []byte("# Glossary\n\nA turn is one prompt and its answer.\n")},
	}})
	s.AddProject(Project{ID: ResearchProject, Name: "Research"})
	s.AddProject(Project{ID: ResearchTwin, Name: "Research", Shared: true})
	s.AddGPT(Project{ID: TutorGPT, Name: "Tutor", Instructions: "Teach by asking questions."})
	s.AddMemory("Prefers metric units.")
	s.AddMemory("Writes Go at work.")

	for i, c := range []Conversation{
		{ID: TripChat, Title: "Trip plan", Messages: []Message{
			{Text: "Plan two days in Oslo."},
			{Text: "Spend the first day at the museums and the second on the fjord."},
			{Text: "How do I reach the islands?"},
			{Text: "Take a ferry from the harbour. " + Cite(0), Sources: []Source{{Title: "Ferries", URL: "https://example.com/ferries"}}},
		}},
		{ID: TeaChat, Title: "Green tea", Messages: []Message{
			{Text: "How hot should the water be for green tea?"}, {Text: "About 80 °C."},
		}},
		{ID: NotesChat, Title: "Meeting outline", ProjectID: NotesProject, Messages: []Message{
			{Text: "Outline the weekly meeting."}, {Text: "1. Progress\n2. Blockers\n3. Next steps"},
		}},
		{ID: ArchivedChat, Title: "Old shopping list", Archived: true, Messages: []Message{
			{Text: "What do I need for pancakes?"}, {Text: "Flour, eggs and milk."},
		}},
	} {
		c.Updated = time.Now().AddDate(0, 0, -1-i)
		s.AddConversation(c)
	}
}
