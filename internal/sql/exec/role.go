package exec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
)

func init() {
	kinds[catalog.Role] = &objectKind{
		options: commonOptions, reconcile: nothingMore, dropping: droppingRole,
		header: "created_on:time name is_default is_current is_inherited owner comment",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			current := o.Name == st.scope.Role
			return []any{o.Created, o.Name, "N", either(current, "Y", "N"), either(!current && st.scope.Primary().Has(st.Tx, o.Name), "Y", "N"), o.Owner, o.Comment()}, nil
		},
	}
	kinds[catalog.User] = &objectKind{
		options: merged(commonOptions, options{"PASSWORD": secret}, recorded("LOGIN_NAME DISPLAY_NAME FIRST_NAME LAST_NAME EMAIL MUST_CHANGE_PASSWORD DISABLED TYPE "+
			"DEFAULT_ROLE DEFAULT_WAREHOUSE DEFAULT_NAMESPACE DEFAULT_SECONDARY_ROLES RSA_PUBLIC_KEY DAYS_TO_EXPIRY")),
		dropping: func(st *statement, o *catalog.Object) error {
			if o.Name == catalog.DefaultUser {
				return fault.New(fault.ErrDenied, "User '%s' is the current one, and cannot be dropped.", o.Name)
			}
			st.revokeAll(func(g catalog.Grant) bool { return g.To == o.Name && g.ToKind == catalog.User })
			return nil
		},
		header: "name created_on:time comment owner",
		row: func(_ *statement, o *catalog.Object) ([]any, error) {
			return []any{o.Name, o.Created, o.Comment(), o.Owner}, nil
		},
	}
	shows["GRANT"], shows["FUTURE GRANT"] = (*statement).showGrants, (*statement).showGrants
}

// droppingRole takes back a role's grants, and gives what it owns to the role that drops it.
func droppingRole(st *statement, role *catalog.Object) error {
	if role.Name == st.scope.Role {
		return fault.New(fault.ErrDenied, "Role '%s' is the current one, and cannot be dropped.", role.Name)
	}
	st.revokeAll(func(g catalog.Grant) bool { return g.To == role.Name && g.ToKind == "" })
	for _, o := range st.everything() {
		if o.Owner == role.Name {
			catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) { o.Owner = st.scope.Role })
		}
	}
	return nil
}

// revokeAll takes back, from every object, the grants that pass test.
func (st *statement) revokeAll(test func(catalog.Grant) bool) {
	for _, o := range st.everything() {
		if slices.ContainsFunc(o.Grants, test) {
			catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) { o.Grants = slices.DeleteFunc(slices.Clone(o.Grants), test) })
		}
	}
}

func (st *statement) everything() []*catalog.Object {
	account := catalog.Root(st.Tx)
	return slices.AppendSeq([]*catalog.Object{account}, catalog.Within(st.Tx, account, ""))
}

func (st *statement) showGrants(show *ast.Show) (*Result, error) {
	subject, relation, future := show.Scope, show.Relation, show.Kind == "FUTURE GRANT"
	switch {
	case show.Like != nil || show.StartsWith != "" || future && relation != "IN" && relation != "TO" || !future && relation == "IN":
		return nil, fault.Compilation("SHOW GRANTS takes ON, TO or OF, SHOW FUTURE GRANTS takes IN or TO, and neither a pattern")
	case relation == "" && st.confined:
		return nil, errConfined("SHOW GRANTS")
	case relation == "":
		subject, relation = ast.Object{Kind: "USER", Name: ast.Name{Parts: []string{catalog.DefaultUser}}}, "TO"
	}
	about, err := st.grantable(subject)
	if err != nil {
		return nil, err
	}
	objects := []*catalog.Object{about}
	if relation == "TO" {
		objects = st.everything()
	}
	list := newListing("created_on:time privilege granted_on name granted_to grantee_name grant_option granted_by")
	for _, o := range objects {
		grants := o.Grants
		if o.Owner != "" && o.Kind != catalog.Account && relation != "OF" {
			grants = append([]catalog.Grant{{Privilege: catalog.Ownership, To: o.Owner, Grantable: true, By: o.Owner, Created: o.Created}}, grants...)
		}
		for _, g := range grants {
			toKind, on, name := cmp.Or(g.ToKind, catalog.Role), o.Kind, cmp.Or(catalog.FullName(st.Tx, o), o.Name)+o.Signature
			if g.Future != "" {
				on, name = g.Future, name+".<"+string(g.Future)+">"
			}
			if future == (g.Future != "") && (relation != "TO" || g.To == about.Name && toKind == about.Kind) {
				list.add(g.Created, g.Privilege, strings.ReplaceAll(string(on), " ", "_"), name, toKind, g.To, g.Grantable, g.By)
			}
		}
	}
	switch {
	case future:
		return list.only("created_on", "privilege", "granted_on>grant_on", "name", "granted_to>grant_to", "grantee_name", "grant_option"), nil
	case relation == "OF" || about.Kind == catalog.User && relation == "TO":
		return list.only("created_on", "name>role", "granted_to", "grantee_name", "granted_by"), nil
	}
	return list, nil
}
