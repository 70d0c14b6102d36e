package partialjson

const leftOut = "a comment stands for data that was left out"

// openComment starts a comment. One with dots in it stands for data that was left
// out. So may one that stands where more data could, if a closer comes next.
func (m *mender) openComment(a *ahead, next lexeme) int {
	block, dots := next.kind == blockComment, false
	for i := next.size; !dots && a.at(i) != 0 && a.at(i) != '\n' && (!block || !a.has(i, "*/")); i++ {
		dots = !isAlnum(a.at(i)) && (a.has(i, "...") || a.has(i, "…"))
	}
	switch {
	case a.starved:
		return 0
	case dots:
		return m.fail(leftOut)
	case m.state == afterAside:
	case m.nest.inObject():
		m.resume, m.mayOmitData = m.state, m.newline || block && m.state != afterValue
	default:
		m.resume, m.mayOmitData = m.state, m.newline || block || m.state != afterValue
	}
	m.fix(fixComment)
	if m.state = inLineComment; block {
		m.state = inBlockComment
	}
	return next.size
}

func (m *mender) comment(a *ahead) int {
	end := "\n"
	if m.state == inBlockComment {
		end = "*/"
	}
	if n := runWithout(a.text, end); n > 0 {
		return n
	}
	if !a.has(0, end) {
		return 1
	}
	if m.newline, m.state = m.newline || m.state == inLineComment, m.resume; m.mayOmitData {
		m.state = afterAside
	}
	return len(end)
}

// afterAside looks for what follows a comment that stands where more data could.
func (m *mender) afterAside(a *ahead) int {
	next := a.lex(0)
	after := next
	if next.is(',') {
		after = a.lex(a.skipSpace(next.size))
	}
	switch {
	case a.starved:
	case next.kind == blank:
		m.newline = m.newline || a.at(0) == '\n' || next.char == 'n'
		return next.size
	case next.comments():
		return m.openComment(a, next)
	case after.closes() || after.is(')') || after.kind == edge:
		m.fail(leftOut)
	default:
		m.state = m.resume
	}
	return 0
}
