package mysql

import (
	"context"
	sqldriver "database/sql/driver"
	"regexp"
	"slices"
	"strconv"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

func (s *transactionSession) render(f sqltext.Fragment) (string, []sqldriver.NamedValue, error) {
	sql, values, err := f.Render(sqltext.MySQL, s.params)
	if err != nil {
		return "", nil, &driver.Error{Kind: driver.Refused, Cause: err}
	}
	args := make([]sqldriver.NamedValue, len(values))
	for i, value := range values {
		args[i] = sqldriver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return sql, args, nil
}

func (s *transactionSession) Query(ctx context.Context, query sqltext.Fragment, row func([]driver.Value) error) error {
	sql, args, err := s.render(query)
	if err != nil {
		return err
	}
	if err := s.readyToQuery(ctx); err != nil {
		return s.explain(ctx, err)
	}
	sink := &valueSink{row: row}
	_, err = s.stream(ctx, sql, args, driver.MaxRowBytes, &driver.Feed{Sink: sink}, false)
	switch {
	case sink.err != nil:
		return sink.err
	case s.meter.exceeded:
		return driver.ErrRowTooLarge
	case err != nil:
		return s.rejection(ctx, err)
	}
	return s.checkWarnings(ctx)
}

func (s *transactionSession) readyToQuery(ctx context.Context) error {
	if s.writing || s.reading {
		return s.useSettings(ctx, "")
	}
	s.reading = true
	return s.exec(ctx, "START TRANSACTION READ ONLY")
}

type valueSink struct {
	row func([]driver.Value) error
	err error
}

func (*valueSink) Columns([]driver.Column) {}

func (v *valueSink) Row(cells []driver.Cell) bool {
	v.err = v.row(driver.Values(cells))
	return v.err == nil
}

var (
	// strictWarnings are errors in an INSERT or an UPDATE: out of range, a wrong value, division by zero, a wrong
	// text, a wrong argument of a function, an overflowing time, and a character that the column does not have.
	strictWarnings = []string{"1264", "1292", "1365", "1366", "1411", "1441", "1977"}
	misfitWarning  = regexp.MustCompile(misfitMark + `(\d+)_`)
)

// checkWarnings fails a query that has given NULL for a long value, and a preview whose query has only warned
// about what its statement would fail on.
func (s *transactionSession) checkWarnings(ctx context.Context) error {
	wouldFail := !s.writing && s.strict() && (s.checked.Verb == "INSERT" || s.checked.Verb == "UPDATE")
	warnings, err := s.query(ctx, "SHOW WARNINGS")
	if err != nil {
		return s.explain(ctx, err)
	}
	for _, w := range warnings {
		level, code, message := w[0], w[1], w[2]
		if code == strconv.Itoa(beyondPacket) {
			return driver.Errorf(driver.Rejected, "%s (error %s)", message, code)
		}
		if !wouldFail {
			continue
		}
		if match := misfitWarning.FindStringSubmatch(message); match != nil {
			if i, err := strconv.Atoi(match[1]); err == nil && i < len(s.converted) {
				return driver.NewError(driver.BadValue, "mysql.misfit", s.converted[i].Name, s.converted[i].Type)
			}
		}
		if level == "Warning" && slices.Contains(strictWarnings, code) {
			return driver.Errorf(driver.BadValue, "%s (error %s)", s.target.Message(message, "22"), code)
		}
	}
	return nil
}
