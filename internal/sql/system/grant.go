package system

import (
	"cmp"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/result"
)

var showRoles = Listing[object]{
	Rows: objects(catalog.Role),
	Columns: result.Table[object]{
		result.Time("created_on", object.created),
		result.Text("name", object.name),
		result.Fixed[object]("is_default", "N"),
		result.Choice("is_current", "Y", "N", object.isCurrentRole),
		result.Choice("is_inherited", "Y", "N", object.isInheritedRole),
		result.Text("owner", object.owner),
		result.Text("comment", object.Comment),
	},
}

func (o object) isCurrentRole() bool { return o.Name == o.request.Binder.Scope.Role }

func (o object) isInheritedRole() bool {
	return !o.isCurrentRole() && o.request.Binder.Scope.Primary().Has(o.tx(), o.Name)
}

var showUsers = Listing[object]{
	Rows: objects(catalog.User),
	Columns: result.Table[object]{
		result.Text("name", object.name),
		result.Time("created_on", object.created),
		result.Text("comment", object.Comment),
		result.Text("owner", object.owner),
	},
}

// A grantRow is a row about one grant on its object.
type grantRow struct {
	object
	grant catalog.Grant
}

func (g grantRow) granteeKind() catalog.Kind { return cmp.Or(g.grant.ToKind, catalog.Role) }

func (g grantRow) securable() string {
	name := cmp.Or(g.fullName(), g.Name) + g.Signature
	if g.grant.Future != "" {
		name += ".<" + string(g.grant.Future) + ">"
	}
	return name
}

var grantColumns = result.Table[grantRow]{
	result.Time("created_on", func(r grantRow) time.Time { return r.grant.Created }),
	result.Text("privilege", func(r grantRow) string { return r.grant.Privilege }),
	result.Text("granted_on", func(r grantRow) string { return underscored(cmp.Or(r.grant.Future, r.Kind)) }),
	result.Text("name", grantRow.securable),
	result.Text("granted_to", grantRow.granteeKind),
	result.Text("grantee_name", func(r grantRow) string { return r.grant.To }),
	result.Choice("grant_option", "true", "false", func(r grantRow) bool { return r.grant.Grantable }),
	result.Text("granted_by", func(r grantRow) string { return r.grant.By }),
}

var showGrants = Listing[grantRow]{Rows: grants, Columns: grantColumns}

var showFutureGrants = Listing[grantRow]{
	Rows: grants,
	Columns: grantColumns.Pick("created_on", "privilege").With(
		grantColumns.Column("granted_on").As("grant_on"),
		grantColumns.Column("name"),
		grantColumns.Column("granted_to").As("grant_to"),
		grantColumns.Column("grantee_name"),
		grantColumns.Column("grant_option"),
	),
}

var showRoleGrants = Listing[grantRow]{
	Rows: grants,
	Columns: slices.Concat(
		grantColumns.Pick("created_on").With(grantColumns.Column("name").As("role")),
		grantColumns.Pick("granted_to", "grantee_name", "granted_by"),
	),
}

// listsRoles reports whether a SHOW GRANTS is about who has a role, and so has columns of its own.
func listsRoles(show *ast.Show) bool {
	return show.Relation == "" || show.Relation == "OF" || show.Relation == "TO" && show.Scope.Kind == "USER"
}

func grants(r *Request) (rows []grantRow, err error) {
	show := r.show
	subject, relation := show.Scope, show.Relation
	future := show.Kind == "FUTURE GRANT"
	fits := future && (relation == "IN" || relation == "TO") || !future && relation != "IN"
	switch {
	case !fits || show.Like != nil || show.StartsWith != "":
		return nil, fault.Compilation("SHOW GRANTS takes ON, TO or OF, SHOW FUTURE GRANTS takes IN or TO, and neither a pattern")
	case relation == "" && r.Session.OwnersRights:
		return nil, NeedsCallersRights("SHOW GRANTS")
	case relation == "":
		subject = ast.Object{Kind: "USER", Name: ast.Name{Parts: []string{catalog.DefaultUser}}}
		relation = "TO"
	}
	about, err := r.Binder.Securable(subject)
	if err != nil {
		return nil, err
	}
	securables := []*catalog.Object{about}
	if relation == "TO" {
		securables = catalog.Everything(r.Binder.Tx)
	}
	for _, o := range securables {
		held := o.Grants
		if o.Owner != "" && o.Kind != catalog.Account && relation != "OF" {
			ownership := catalog.Grant{Privilege: catalog.Ownership, To: o.Owner, Grantable: true, By: o.Owner, Created: o.Created}
			held = append([]catalog.Grant{ownership}, held...)
		}
		for _, g := range held {
			row := grantRow{object{o, r}, g}
			toOther := relation == "TO" && (g.To != about.Name || row.granteeKind() != about.Kind)
			if future == (g.Future != "") && !toOther {
				rows = append(rows, row)
			}
		}
	}
	return rows, nil
}
