package postgres

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// Query gives each parameter the type that it has in the checked statement.
func (s *session) Query(ctx context.Context, query sqltext.Fragment, row func([]driver.Value) error) error {
	var oids []uint32
	var params [][]byte
	marks := map[int]string{}
	sql := query.RenderWith(func(param int, _ any) string {
		if marks[param] == "" && 0 <= param && param < len(s.params) {
			oids = append(oids, s.risks.safeType(s.paramOIDs[param]))
			params = append(params, s.params[param])
			marks[param] = "$" + strconv.Itoa(len(params))
		}
		return marks[param]
	})
	s.untouched = false
	return s.query(ctx, sql, oids, params, row)
}

func (s *session) query(
	ctx context.Context, sql string, oids []uint32, params [][]byte, row func([]driver.Value) error,
) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	sink := &valueSink{row: row, stop: stop}
	c := s.newCall(sink)
	c.out.SendParse(&pgproto3.Parse{Query: sql, ParameterOIDs: oids})
	c.queueExecution(params)
	err := c.exchangeWithin(reading)
	switch {
	case sink.err != nil:
		s.failed = true
		return sink.err
	case err != nil:
		return s.fail(ctx, c, withoutPosition(err))
	case c.feed.Truncated:
		return driver.Errorf(driver.Rejected, "a row is larger than %d bytes", driver.MaxRowBytes)
	}
	return nil
}

// valueSink gives up the query at the first error of row.
type valueSink struct {
	row  func([]driver.Value) error
	stop func()
	err  error
}

func (*valueSink) Columns([]driver.Column) {}

func (v *valueSink) Row(cells []driver.Cell) bool {
	v.err = v.row(driver.Values(cells))
	if v.err != nil {
		v.stop()
	}
	return v.err == nil
}
