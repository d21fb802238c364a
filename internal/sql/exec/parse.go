package exec

import (
	"sync"

	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
)

// A test suite runs the same statements on one account after another, so the
// trees of short texts are kept for the whole process, up to a total of text.
const (
	maxKeptText  = 16 << 10
	maxKeptTotal = 1 << 20
)

var parsed struct {
	sync.Mutex
	scripts map[string][]ast.Statement
	size    int
}

// Parse is [parse.Script]. The caller must not change what it returns.
func Parse(text string) (statements []ast.Statement, err error) {
	if len(text) > maxKeptText {
		return parse.Script(text)
	}
	parsed.Lock()
	statements, ok := parsed.scripts[text]
	parsed.Unlock()
	if ok {
		return statements, nil
	}
	statements, err = parse.Script(text)
	if err != nil {
		return nil, err
	}
	parsed.Lock()
	defer parsed.Unlock()
	parsed.size += len(text)
	if parsed.scripts == nil || parsed.size > maxKeptTotal {
		parsed.scripts = map[string][]ast.Statement{}
		parsed.size = len(text)
	}
	parsed.scripts[text] = statements
	return statements, nil
}
