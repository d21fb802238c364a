package exec

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

func (st *statement) use(u *ast.Use) (*Result, error) {
	if u.Kind == "SECONDARY ROLES" {
		return executed(), st.useSecondary(u)
	}
	name, err := st.Name(u.Name)
	if err != nil {
		return nil, err
	}
	kind, last := catalog.Kind(u.Kind), name[len(name)-1]
	if kind == "" && len(name) == 1 {
		kind = catalog.Database
	} else if kind == "" {
		kind = catalog.Schema
	}
	if kind == catalog.Schema && last == informationSchema {
		db, err := st.Scope.Parent(st.Tx, kind, name)
		if err == nil {
			st.scope.Database, st.scope.Schema = db.Name, last
		}
		return executed(), err
	}
	o, err := st.Scope.Find(st.Tx, kind, name)
	if err == nil && kind == catalog.Role {
		err = st.mayTake(last)
	}
	if err != nil {
		return nil, err
	}
	st.enter(o)
	return executed(), nil
}

// enter makes a database, schema, warehouse or role the session's current one.
func (st *statement) enter(o *catalog.Object) {
	switch o.Kind {
	case catalog.Database:
		if st.scope.Database, st.scope.Schema = o.Name, ""; catalog.Child(st.Tx, o.ID, catalog.Schema, catalog.PublicSchema) != nil {
			st.scope.Schema = catalog.PublicSchema
		}
	case catalog.Schema:
		st.scope.Database, st.scope.Schema = catalog.Get(st.Tx, o.Parent).Name, o.Name
	case catalog.Warehouse:
		st.warehouse = o.Name
	case catalog.Role:
		st.scope.Role = o.Name
	}
}

func (st *statement) mayTake(role string) error {
	holder := catalog.Principal{Role: catalog.PublicRole, AllSecondary: true}
	if st.run != nil {
		holder = st.scope.Primary()
	}
	if holder.Has(st.Tx, role) {
		return nil
	}
	return fault.RoleNotGranted.Errorf("Requested role '%s' is not assigned to the executing user. Grant it to a role that the user has, or to user %s.",
		role, catalog.DefaultUser)
}

func (st *statement) useSecondary(u *ast.Use) error {
	var roles []string
	for _, name := range u.Roles {
		o, err := st.Find(catalog.Role, name)
		if err == nil {
			err = st.mayTake(o.Name)
		}
		if err != nil {
			return err
		}
		roles = append(roles, o.Name)
	}
	st.scope.Secondary, st.scope.AllSecondary = roles, u.Name.Last() == "ALL" && st.run == nil
	return nil
}

var waitUnits = map[string]time.Duration{
	"DAYS": 24 * time.Hour, "HOURS": time.Hour, "MINUTES": time.Minute, "SECONDS": time.Second,
	"MILLISECONDS": time.Millisecond, "MICROSECONDS": time.Microsecond, "NANOSECONDS": time.Nanosecond,
}

func systemWait(s *Session, _ *plan.Binder, x *rel.Exec, args []value.Value) (value.Value, error) {
	name := "SECONDS"
	if !args[1].IsNull() {
		name = strings.ToUpper(args[1].Text())
	}
	unit, amount := waitUnits[name], args[0].Int()
	if unit == 0 || args[0].IsNull() || !args[0].IsNarrow() || amount < 0 || amount > math.MaxInt64/int64(unit) {
		return value.Value{}, fault.Invalid("SYSTEM$WAIT takes a number from 0 up and a unit from DAYS to NANOSECONDS, not %s %s", args[0], name)
	}
	err := private.Of(s.engine.Store).Clock().Sleep(x.Tx.Context(), time.Duration(amount)*unit)
	return value.NewText(fmt.Sprintf("waited %d %s", amount, strings.ToLower(name))), err
}

func init() {
	for name, get := range map[string]func(s *Session, b *plan.Binder) string{
		// Inside a view these two are the view's own.
		"CURRENT_DATABASE": func(_ *Session, b *plan.Binder) string { return b.Scope.Database },
		"CURRENT_SCHEMA":   func(_ *Session, b *plan.Binder) string { return b.Scope.Schema },

		"CURRENT_ROLE":              func(s *Session, _ *plan.Binder) string { return s.scope.Role },
		"CURRENT_ROLE_TYPE":         func(*Session, *plan.Binder) string { return "ROLE" },
		"CURRENT_WAREHOUSE":         func(s *Session, _ *plan.Binder) string { return s.warehouse },
		"CURRENT_SESSION":           func(s *Session, _ *plan.Binder) string { return fmt.Sprint(s.scope.Session) },
		"CURRENT_ACCOUNT":           currentAccount,
		"CURRENT_ACCOUNT_NAME":      currentAccount,
		"CURRENT_ORGANIZATION_NAME": func(*Session, *plan.Binder) string { return "FIRN" },
		"CURRENT_REGION":            func(*Session, *plan.Binder) string { return "LOCAL" },
		"CURRENT_USER": func(s *Session, _ *plan.Binder) string {
			return cmp.Or(onlyIf(s.run != nil, "SYSTEM"), catalog.DefaultUser)
		},
	} {
		systemFunctions[name] = systemFunction{result: storage.Text, call: func(s *Session, b *plan.Binder, _ *rel.Exec, _ []value.Value) (value.Value, error) {
			return textOrNull(get(s, b)), nil
		}}
	}
	systemFunctions["CURRENT_TRANSACTION"] = systemFunction{result: storage.Text, call: func(s *Session, _ *plan.Binder, _ *rel.Exec, _ []value.Value) (value.Value, error) {
		if s.tx == nil {
			return value.Value{}, nil
		}
		return value.NewText(fmt.Sprintf("%d%09d", s.scope.Session, private.Of(s.tx).Start())), nil
	}}
	systemFunctions["IS_ROLE_IN_SESSION"] = systemFunction{params: texts(1), result: storage.Boolean, call: func(s *Session, _ *plan.Binder, x *rel.Exec, args []value.Value) (value.Value, error) {
		return value.NewBool(!args[0].IsNull() && s.scope.Has(x.Tx, args[0].Text())), nil
	}}
	systemFunctions["LAST_QUERY_ID"] = systemFunction{params: []value.Type{rel.Word}, optional: 1, result: storage.Text, call: func(s *Session, _ *plan.Binder, _ *rel.Exec, args []value.Value) (value.Value, error) {
		if args[0].IsNull() {
			return textOrNull(s.lastQueryID(-1)), nil
		}
		return textOrNull(s.lastQueryID(args[0].Int())), nil
	}}
	systemFunctions["SYSTEM$WAIT"] = systemFunction{params: []value.Type{rel.Word, storage.Text}, optional: 1, result: storage.Text, effects: true, call: systemWait}
}

func currentAccount(s *Session, b *plan.Binder) string {
	return cmp.Or(s.guest, catalog.Root(b.Tx).Name)
}
