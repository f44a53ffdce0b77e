package botapi

import (
	"slices"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

func TestALongLabelGetsARowToItself(t *testing.T) {
	var buttons []platform.Button
	for _, label := range []string{"Approve", "Reject", "Allow for this session: df -h (8 h)", "1", "2", "3", "4"} {
		buttons = append(buttons, platform.Button{Label: label})
	}
	var sizes []int
	for _, row := range buttonRows(buttons) {
		sizes = append(sizes, len(row))
	}
	if !slices.Equal(sizes, []int{2, 1, 3, 1}) {
		t.Errorf("the rows have %v buttons", sizes)
	}
}
