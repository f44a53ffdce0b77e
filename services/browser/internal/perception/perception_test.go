package perception

import (
	"context"
	"fmt"
	"math/rand"
	"strings"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/tools"
)

type page struct{ root *driver.Node }

func (p page) Snapshot(context.Context, driver.TabID) (*driver.Snapshot, error) {
	return &driver.Snapshot{
		URL:   "https://shop.example/" + strings.Repeat(`"`, 3000),
		Title: strings.Repeat("<", 3000),
		Root:  p.root,
	}, nil
}

func provider(limit int, nodes ...*driver.Node) Provider {
	return Provider{
		Memory:   NewMemory(0, func(int) error { return nil }),
		Reader:   page{&driver.Node{Children: nodes}},
		MaxBytes: limit,
	}
}

func text(s string) *driver.Node {
	return &driver.Node{Children: []*driver.Node{{Role: driver.RoleText, Name: s}}}
}

func control(id int, role, name string) *driver.Node {
	return &driver.Node{Role: role, Name: name, Element: driver.Element{Tab: "1", Node: int64(id + 1)}}
}

func table(rows int) (nodes []*driver.Node) {
	for i := range rows {
		nodes = append(nodes, &driver.Node{
			Role:     "row",
			Children: []*driver.Node{text(fmt.Sprintf("Row %d.", i)), control(i, "button", "Delete")},
		})
	}
	return nodes
}

func TestEveryPageIsBoundedAndTogetherTheyHoldAll(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	noise := func() string {
		return strings.Repeat([]string{`"`, `\`, "好", "word ", "\n", "🍵"}[random.Intn(6)],
			random.Intn(1<<random.Intn(12)))
	}
	for range 15 {
		var nodes []*driver.Node
		count := random.Intn(60)
		for i := range count {
			name := fmt.Sprintf("<%d>", i) + noise()
			n := []*driver.Node{
				text(name), control(i, "button", name), control(i, "heading", name), control(i, "textbox", name),
			}[random.Intn(4)]
			if n.Role == "textbox" {
				n.Value = noise()
			}
			nodes = append(nodes, n)
		}
		p := provider(MinSceneBytes<<random.Intn(3), nodes...)
		all := ""
		for view := (tools.View{}); ; {
			scene, err := p.Perceive(t.Context(), "1", view)
			if err != nil {
				t.Fatal(err)
			}
			if data, err := jsonv2.Marshal(scene); err != nil || len(data) > p.MaxBytes {
				t.Fatalf("a scene has %d bytes of %d (%v)", len(data), p.MaxBytes, err)
			}
			all += scene.Text
			view.Offset = scene.NextOffset
			if view.Offset == 0 {
				break
			}
		}
		for i := range count {
			if !strings.Contains(all, fmt.Sprintf("<%d>", i)) {
				t.Fatalf("item %d is on no page", i)
			}
		}
	}
}

func TestAnActionFarDownShowsItsSurroundings(t *testing.T) {
	rows := table(5000)
	p := provider(16<<10, rows...)
	for want, view := range map[string]tools.View{
		"Row 4000.": {Near: rows[4000].Children[1].Element},
		"Row 2500.": {Position: 0.5},
		"Row 0.":    {Near: rows[20].Children[1].Element},
	} {
		if scene, _ := p.Perceive(t.Context(), "1", view); !strings.Contains(scene.Text, want) || !scene.Truncated {
			t.Errorf("%+v lacks %q: %.200s", view, want, scene.Text)
		}
	}
	scene, _ := p.Perceive(t.Context(), "1", tools.View{Search: " ROW 77. "})
	lines := strings.Split(scene.Text, "\n")
	if len(lines) != 2 || !strings.HasPrefix(lines[1], `button "Delete" [ref=`) {
		t.Errorf("the search gave:\n%s", scene.Text)
	}
}

func TestOnlyClocksChangeWithoutVoidingAnApproval(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"Total $9", "Total $90"}: false, {"Departs 10:00", "Departs 11:00"}: false, {"Seats: 1", "Seats: 2"}: false,
		{"Now 10:00:01", "Now 10:00:02"}: true, {"Saved 2 minutes ago", "Saved 3 minutes ago"}: true,
		{"Expires in 9:59", "Expires in 9:58"}: true, {"5 分钟前", "6 分钟前"}: true,
	} {
		if (steady(pair[0]) == steady(pair[1])) != same {
			t.Errorf("%q: want %t", pair, same)
		}
	}
}

func TestAPasswordIsHiddenInEverySpelling(t *testing.T) {
	m := NewMemory(0, nil)
	m.Conceal("p@ss wörd.")
	got := m.Redact("a p@ss wörd. b p%40ss+w%C3%B6rd. c p@ss%20wörd%2e d p@ss wördx")
	if got != "a [hidden] b [hidden] c [hidden] d p@ss wördx" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkSceneOfTenThousandRows(b *testing.B) {
	p := provider(16<<10, table(10_000)...)
	for b.Loop() {
		if _, err := p.Perceive(b.Context(), "1", tools.View{}); err != nil {
			b.Fatal(err)
		}
	}
}
