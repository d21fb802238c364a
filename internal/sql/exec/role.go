package exec

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
)

// droppingRole takes back a role's grants, and gives what it owns to the role that drops it.
func droppingRole(st *statement, role *catalog.Object) error {
	if role.Name == st.session.scope.Role {
		return fault.New(fault.ErrDenied, "Role '%s' is the current one, and cannot be dropped.", role.Name)
	}
	st.revokeAll(func(g catalog.Grant) bool { return g.To == role.Name && g.ToKind == "" })
	for _, o := range catalog.Everything(st.tx) {
		if o.Owner == role.Name {
			catalog.Edit(st.tx, o.ID, func(o *catalog.Object) { o.Owner = st.session.scope.Role })
		}
	}
	return nil
}

// revokeAll takes back, from every object, the grants that pass test.
func (st *statement) revokeAll(test func(catalog.Grant) bool) {
	for _, o := range catalog.Everything(st.tx) {
		if slices.ContainsFunc(o.Grants, test) {
			catalog.Edit(st.tx, o.ID, func(o *catalog.Object) { o.Grants = slices.DeleteFunc(slices.Clone(o.Grants), test) })
		}
	}
}

func droppingUser(st *statement, user *catalog.Object) error {
	if user.Name == catalog.DefaultUser {
		return fault.New(fault.ErrDenied, "User '%s' is the current one, and cannot be dropped.", user.Name)
	}
	st.revokeAll(func(g catalog.Grant) bool { return g.To == user.Name && g.ToKind == catalog.User })
	return nil
}
