package core

import "fmt"

// maxReplyBytes bounds the answers that wait to be sent.
const maxReplyBytes = 1024

// place follows a terminal's cursor, well enough to answer a program that asks where it is. It counts from 0.
type place struct {
	cols, rows int
	col, row   int
}

func (p *place) move(col, row int) {
	p.col = max(min(col, p.cols-1), 0)
	p.row = max(min(row, p.rows-1), 0)
}

// follow takes a control sequence, with its first two numbers.
func (p *place) follow(final rune, first, second int) {
	steps := max(first, 1)
	switch final {
	case 'A':
		p.move(p.col, p.row-steps)
	case 'B':
		p.move(p.col, p.row+steps)
	case 'C':
		p.move(p.col+steps, p.row)
	case 'D':
		p.move(p.col-steps, p.row)
	case 'G':
		p.move(first-1, p.row)
	case 'H', 'f':
		p.move(second-1, first-1)
	}
}

func (p *place) print(r rune) {
	switch r {
	case '\r':
		p.col = 0
	case '\n':
		p.move(p.col, p.row+1)
	case '\b':
		p.move(p.col-1, p.row)
	default:
		if r >= ' ' {
			p.move(p.col+1, p.row)
		}
	}
}

// reply is a terminal's answer to a control sequence, or "". Programs that ask wait until they have it.
func (p *place) reply(sequence string) string {
	switch sequence {
	case "c", "0c":
		return "\x1b[?1;2c"
	case ">c", ">0c":
		return "\x1b[>0;0;0c"
	case "5n":
		return "\x1b[0n"
	case "6n":
		return fmt.Sprintf("\x1b[%d;%dR", p.row+1, p.col+1)
	case "18t":
		return fmt.Sprintf("\x1b[8;%d;%dt", p.rows, p.cols)
	}
	return ""
}
