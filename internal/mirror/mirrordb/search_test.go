package mirrordb_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirror"
)

func TestWhatIsFound(t *testing.T) {
	db, _ := created(t)
	must(db.Put(t.Context(),
		chat("a", "", "I use C++17 and foo-bar, don't you?", "Call loadUserProfile(a.b) or parse_retry_after -> HTTPClient2"),
		chat("b", "", "plain c with foo bar; cats AND dogs", "JavaScript, C# and the user profile"),
		chat("c", "", "我想看蓝色的鲸鱼，用Kubernetes跑翡翠手镯", "東京タワーへ行きます。서울에서 만나요 สวัสดีครับ"),
		chat("d", "", "Café ＧＰＴ４ ΟΔΟΣ Привет 🐳 İstanbul", "the quick **brown**\nfox", "ends here", "begins ｶﾞｲﾄﾞ か\u3099き there"),
		chat("f", "", "", "Seals ([Sea \\[1\\]](https://sea.example/a), [Zoo](https://zoo.example)) bark"),
		chat("e", "", `title: x NEAR(y) "quoted" 50% ^_^ col*`),
	))
	for text, want := range map[string]string{
		"c++": "a", "C#": "b", "c": "ab", "foo-bar": "a", "foo bar": "ab", "don’t": "a", "a.b": "a", "->": "a", "c++17": "a",
		"AND": "ab", "cats OR whales": "", "NOT cats": "", "NEAR(y)": "e", "title:": "e", "col*": "e", "co*": "", "50%": "e", "^_^": "e",
		`"`: "e", `"quoted`: "e", `'; DROP TABLE words; --`: "", "cats\x00": "", "cat": "", "script": "b", "javascript": "b",
		"loadUserProfile": "a", "loaduserprofile": "a", "UserProfile": "a", "parse_retry_after": "a", "retry_after": "a", "retry": "a",
		"HTTPClient": "a", "loadUserProfile(a.b)": "a", "UserProfile(a": "a", "profile": "ab",
		"鲸": "c", "鱼": "c", "鲸鱼": "c", "色的鲸": "c", "翡翠手镯": "c", "鱼鲸": "", "鱼用": "", "鲸鱼，用": "c", "kubernetes": "c", "用Kubernetes跑": "c", "用kubernetes跑翡": "c",
		"タワー": "c", "京タ": "c", "行き": "c", "서울": "c", "สวัสดี": "c", "鲸鱼　東京": "c", "ガイド": "d", "がき": "d",
		`"seals bark"`: "f", "sea.example": "f",
		"cafe": "d", "CAFE\u0301": "d", "gpt4": "d", "οδος": "d", "ПРИВЕТ": "d", "🐳": "d", "istanbul": "d",
		`"quick brown fox"`: "d", `“brown fox”`: "d", `"fox brown"`: "", `"here begins"`: "", "here begins": "d", `"cats and" javascript`: "b",
	} {
		got := []byte(found(t, db, mirror.Query{Text: text}))
		slices.Sort(got)
		equal(t, text, string(got), want)
	}
	for _, q := range []mirror.Query{{Text: " "}, {Text: strings.Repeat("a ", 1001)}, {Text: "a", Role: "title"}} {
		if _, err := db.Search(t.Context(), q); !errcode.InvalidRequest.Is(err) {
			t.Errorf("%.20q: %v", q.Text, err)
		}
	}
}

func TestRankFiltersAndPages(t *testing.T) {
	db, _ := created(t)
	padding := strings.Repeat("other words ", 100)
	once, often := chat("c", "Misc", padding, "no", padding+"é a whale swims "+padding), chat("b", "Sea", "fish?", "whale, whale and whale")
	often.GizmoID = "g-p-1"
	must(db.Put(t.Context(), once, often, chat("a", "Whale", "big?", "yes"), chat("x", "X", "x"), chat("y", "Y", "y"), chat("z", "Z", "z")))
	for want, q := range map[string]mirror.Query{
		"abc": {}, "b": {GizmoID: "g-p-1"}, "c": {Role: "user"}, "bc": {Offset: 1}, "ab": {Until: noon.AddDate(0, 0, 2)}, "": {Since: noon.AddDate(0, 0, 3)},
	} {
		q.Text = "whale"
		equal(t, "hits", found(t, db, q), want)
	}
	equal(t, "by the message's date", found(t, db, mirror.Query{Text: "fish", Since: noon.AddDate(0, 0, 1)}), "")
	page := must(db.Search(t.Context(), mirror.Query{Text: "whale", Limit: 2}))
	equal(t, "a title's hit", []any{page.HasMore, page.Hits[0].MessageID, page.Hits[0].Snippet}, []any{true, "", "Whale"})
	hit := must(db.Search(t.Context(), mirror.Query{Text: "other whale"})).Hits[0]
	if hit.Index != 2 || hit.MessageID != "m2" || !strings.Contains(hit.Snippet, "words é a whale swims other") || len(hit.Snippet) > 210 {
		t.Errorf("got %+v", hit)
	}
}

func TestAHitBehindManyNearMissesIsFound(t *testing.T) {
	db, _ := created(t)
	chats := []mirror.Conversation{chat("hit", "", "call os.Exit when all the work is done")}
	for i := range 150 {
		chats = append(chats, chat(strconv.Itoa(i), "", "os exit"))
	}
	must(db.Put(t.Context(), chats...))
	equal(t, "hits", found(t, db, mirror.Query{Text: "os.exit"}), "hit")
}

// Whatever the user types is no error, and finds a message that says just that.
func FuzzSearch(f *testing.F) {
	for _, seed := range []string{`a"b "c d" e`, "x++y #1 鲸a鱼", "Ⱥ İ ẞ aB1c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		db, _ := created(t)
		must(db.Put(t.Context(), chat("a", "", text)))
		results, err := db.Search(t.Context(), mirror.Query{Text: text})
		if !errcode.InvalidRequest.Is(err) && len(results.Hits) != 1 {
			t.Errorf("%q: got %v, %v", text, results, err)
		}
	})
}
