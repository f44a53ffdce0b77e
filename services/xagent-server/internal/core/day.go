package core

import (
	"sort"
	"strconv"
	"time"
	_ "time/tzdata" // a container or a Windows host may have no zone files
)

// maxZoneOffset is more than any zone is away from UTC.
const maxZoneOffset = 16 * time.Hour

// Zone finds a time zone by its IANA name, such as America/New_York, or by its minutes east of UTC.
// An empty name is UTC.
func Zone(name string) (*time.Location, error) {
	name = Trim(name)
	minutes, err := strconv.ParseInt(name, 10, 16)
	offset := time.Duration(minutes) * time.Minute
	if err == nil && offset.Abs() < maxZoneOffset {
		return time.FixedZone(name, int(offset.Seconds())), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, NewError(Invalid, "request.bad_time_zone")
	}
	return zone, nil
}

// Day returns the first Unix millisecond of a date such as 2026-01-31 in a zone, and the first of the next day.
func Day(date string, zone *time.Location) (start, end int64, err error) {
	day, err := time.Parse(time.DateOnly, Trim(date))
	if err != nil {
		return 0, 0, NewError(Invalid, "request.bad_date")
	}
	return dayStart(day, zone), dayStart(day.AddDate(0, 0, 1), zone), nil
}

// dayStart finds the first second at which a zone's clocks show a date, which is given as midnight in UTC.
// time.Date cannot: where clocks change at midnight, as in Santiago and Havana, that time is skipped or comes twice.
func dayStart(date time.Time, zone *time.Location) int64 {
	earliest := date.Add(-maxZoneOffset).Unix()
	seconds := sort.Search(int(2*maxZoneOffset/time.Second), func(i int) bool {
		at := earliest + int64(i)
		_, offset := time.Unix(at, 0).In(zone).Zone()
		return at+int64(offset) >= date.Unix()
	})
	return (earliest + int64(seconds)) * 1000
}
