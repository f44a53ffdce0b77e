package core

import (
	"testing"
	"time"
)

func TestADayIsThatOfItsZone(t *testing.T) {
	for _, c := range []struct {
		zone, date, start string
		hours             float64
	}{
		{"", "2026-10-15", "2026-10-15T00:00:00Z", 24},
		{"America/New_York", "2026-10-15", "2026-10-15T04:00:00Z", 24},
		{"America/New_York", "2026-12-15", "2026-12-15T05:00:00Z", 24},
		{"America/New_York", "2026-03-08", "2026-03-08T05:00:00Z", 23},
		{"America/New_York", "2026-11-01", "2026-11-01T04:00:00Z", 25},
		{"America/Santiago", "2024-09-07", "2024-09-07T04:00:00Z", 24},
		{"America/Santiago", "2024-09-08", "2024-09-08T04:00:00Z", 23},
		{"America/Santiago", "2024-04-06", "2024-04-06T03:00:00Z", 25},
		{"America/Havana", "2024-11-03", "2024-11-03T04:00:00Z", 25},
		{"Asia/Amman", "2021-10-29", "2021-10-28T21:00:00Z", 25},
		{"Australia/Lord_Howe", "2024-10-06", "2024-10-05T13:30:00Z", 23.5},
		{"Pacific/Apia", "2011-12-30", "2011-12-30T10:00:00Z", 0},
		{" Asia/Calcutta ", " 2026-01-31 ", "2026-01-30T18:30:00Z", 24},
		{"480", "2026-01-31", "2026-01-30T16:00:00Z", 24},
	} {
		zone, err := Zone(c.zone)
		if err != nil {
			t.Fatalf("%s: %v", c.zone, err)
		}
		start, end, err := Day(c.date, zone)
		first := time.UnixMilli(start).UTC().Format(time.RFC3339)
		hours := time.UnixMilli(end).Sub(time.UnixMilli(start)).Hours()
		if err != nil || first != c.start || hours != c.hours {
			t.Errorf("%s in %s starts at %s and has %v hours (%v)", c.date, c.zone, first, hours, err)
		}
	}
	for _, name := range []string{"Local", "America/Nowhere", "America", "100000", "-2000"} {
		if _, err := Zone(name); KindOf(err) != Invalid {
			t.Errorf("the zone %q gave %v", name, err)
		}
	}
}
