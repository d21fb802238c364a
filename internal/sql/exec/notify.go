package exec

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// An Email is a message that SYSTEM$SEND_EMAIL would have sent.
type Email struct {
	Time                time.Time
	Integration         string
	To                  []string
	Subject, Body, Type string
}

// An outbox is not transactional: no rollback takes a message back.
type outbox struct {
	mu   sync.Mutex
	sent []Email
}

// Emails returns the messages sent so far, oldest first. The caller must not change them.
func (e *Engine) Emails() []Email {
	e.outbox.mu.Lock()
	defer e.outbox.mu.Unlock()
	return slices.Clip(e.outbox.sent)
}

func sendEmail(s *Session, b *plan.Binder, x *rel.Exec, args []value.Value) (value.Value, error) {
	o, err := named(b.Scope, x.Tx, catalog.Integration, args[0].Text())
	if err == nil {
		err = b.Scope.Require(x.Tx, o, catalog.Usage)
	}
	if err != nil {
		return value.Value{}, err
	}
	if o.Properties["TYPE"] != "EMAIL" || o.Properties["ENABLED"] == "FALSE" {
		return value.Value{}, fault.Invalid("Integration '%s' is not an enabled integration of TYPE = EMAIL.", o.Name)
	}
	mail := Email{x.Now, o.Name, strings.FieldsFunc(args[1].Text(), func(r rune) bool { return r == ',' || r == ' ' }),
		strings.Clone(args[2].Text()), strings.Clone(args[3].Text()), cmp.Or(args[4].Text(), "text/plain")}
	if len(mail.To) == 0 || mail.Subject == "" || args[3].IsNull() {
		return value.Value{}, fault.Invalid("SYSTEM$SEND_EMAIL needs a recipient, a subject and a body.")
	}
	for _, to := range mail.To {
		if allowed := listed(strings.ToLower(o.Properties["ALLOWED_RECIPIENTS"])); len(allowed) > 0 && !slices.Contains(allowed, strings.ToLower(to)) {
			return value.Value{}, fault.Invalid("Email recipient %s is not among the ALLOWED_RECIPIENTS of integration '%s'.", to, o.Name)
		}
	}
	s.engine.outbox.mu.Lock()
	defer s.engine.outbox.mu.Unlock()
	s.engine.outbox.sent = append(s.engine.outbox.sent, mail)
	return value.NewBool(true), nil
}

func init() {
	systemFunctions["SYSTEM$SEND_EMAIL"] = systemFunction{params: texts(5), optional: 1, result: storage.Boolean, effects: true, call: sendEmail}
	// There is no event table, so a log message goes nowhere, as on an account that has none.
	for suffix, params := range map[string]int{"": 2, "_TRACE": 1, "_DEBUG": 1, "_INFO": 1, "_WARN": 1, "_ERROR": 1, "_FATAL": 1} {
		systemFunctions["SYSTEM$LOG"+suffix] = systemFunction{params: texts(params), result: storage.Text,
			call: func(*Session, *plan.Binder, *rel.Exec, []value.Value) (value.Value, error) { return value.Value{}, nil }}
	}
}
