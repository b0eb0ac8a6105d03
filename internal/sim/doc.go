// Package sim is a simulated chatgpt.com, for tests and the demo: the page in
// two layouts, the answer stream by every route, and the JSON endpoints. It is
// built from public descriptions of the site, traps included, and has never
// been compared with the live site. It shares no code with the driver or the
// decoders, so that a mistake in one is not repeated in the other.
//
// A test serves a [Site] on loopback and points a browser at it:
//
//	site, url := simtest.Serve(t, sim.LayoutC) // real ProseMirror, closed with the test
//
//	hold := sim.NewHold()
//	site.Script(func(p sim.Prompt) sim.Reply {
//		return sim.Reply{Chunks: []string{"Good", " morning"}, BeforeChunk: hold.At(1), Route: sim.RouteSocket}
//	})
//	site.Set(func(f *sim.Faults) { f.Decoys = true })
//	// ... send a prompt ...
//	<-hold.Reached() // "Good" is out
//	hold.Release()
//	prompts := site.Prompts()
//
// There are four groups of methods:
//
//   - [Site.Script] decides each [Reply]. Answers are generated on the server,
//     so they go on when the tab or the browser is gone.
//   - [Site.Set] changes the [Faults], on open pages too.
//   - [Site.Prompts], [Site.Requests], [Site.Changes], [Site.Presses] and
//     [Site.SendPresses] say what reached the site; [Site.Changed] and
//     [Site.Wait] wait for more.
//   - [Site.AddConversation] and its neighbours fill the account and act as the
//     user. A new account holds the projects and chats named by [NotesProject]
//     and the constants beside it.
//
// [DrawRedesign] and [DrawPickerRedesign] rebuild the page from a seed, and a
// [Control] tells a test where to click on it.
//
// Over HTTP/1.1 a browser opens six connections to a host, and each unfinished
// inline answer takes one. Hold more than five at once by [RouteSocket].
package sim
