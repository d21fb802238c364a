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
	"github.com/firnlib/firn/internal/sql/option"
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

func sendEmail(c systemCall) (value.Value, error) {
	o, err := c.object(c.run.Tx, catalog.Integration, catalog.Usage)
	if err != nil {
		return value.Value{}, err
	}
	if o.Properties["TYPE"] != "EMAIL" || o.Properties["ENABLED"] == "FALSE" {
		return value.Value{}, fault.Invalid("Integration '%s' is not an enabled integration of TYPE = EMAIL.", o.Name)
	}
	mail := Email{c.run.Now, o.Name, strings.FieldsFunc(c.args[1].Text(), func(r rune) bool { return r == ',' || r == ' ' }),
		strings.Clone(c.args[2].Text()), strings.Clone(c.args[3].Text()), cmp.Or(c.args[4].Text(), "text/plain")}
	if len(mail.To) == 0 || mail.Subject == "" || c.args[3].IsNull() {
		return value.Value{}, fault.Invalid("SYSTEM$SEND_EMAIL needs a recipient, a subject and a body.")
	}
	for _, to := range mail.To {
		if allowed := option.Entries(strings.ToLower(o.Properties["ALLOWED_RECIPIENTS"])); len(allowed) > 0 && !slices.Contains(allowed, strings.ToLower(to)) {
			return value.Value{}, fault.Invalid("Email recipient %s is not among the ALLOWED_RECIPIENTS of integration '%s'.", to, o.Name)
		}
	}
	c.session.engine.outbox.mu.Lock()
	defer c.session.engine.outbox.mu.Unlock()
	c.session.engine.outbox.sent = append(c.session.engine.outbox.sent, mail)
	return value.NewBool(true), nil
}
