package deploy

import (
	"slices"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/ident"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
)

var systemRoles = []string{catalog.AccountAdmin, "SYSADMIN", "SECURITYADMIN", "USERADMIN", "ORGADMIN", catalog.PublicRole}

// Assumed returns a script that creates the roles, warehouses, databases and schemas
// that files name and never create. A role that they USE gets all of ACCOUNTADMIN's privileges.
func Assumed(files []File) File {
	var (
		script   File
		wanted   []string
		made     = map[string]bool{}
		acting   []string
		database string
	)
	key := func(kind string, parts []string) string {
		if kind == "SCHEMA" && len(parts) == 1 && database != "" {
			parts = []string{database, parts[0]}
		}
		name := ident.Quote(parts[0])
		if len(parts) > 1 {
			name += "." + ident.Quote(parts[1])
		}
		return kind + " IF NOT EXISTS " + name
	}
	var want func(kind string, parts []string)
	want = func(kind string, parts []string) {
		if len(parts) == 0 || slices.Contains(parts, "") || kind == "ROLE" && slices.Contains(systemRoles, parts[0]) {
			return
		}
		if kind == "SCHEMA" && len(parts) == 2 {
			want("DATABASE", parts[:1])
		}
		if kind == "SCHEMA" && (len(parts) == 2 && made[key("DATABASE", parts[:1])] || len(parts) == 1 && database != "" && made[key("DATABASE", []string{database})]) {
			return // it cannot be made before its database
		}
		if k := key(kind, parts); slices.Contains([]string{"ROLE", "WAREHOUSE", "DATABASE", "SCHEMA"}, kind) && !made[k] && !slices.Contains(wanted, k) {
			wanted = append(wanted, k)
		}
	}
	for _, f := range files {
		statements, _ := parse.Script(f.Text) // whoever runs the file reports the error
		for _, s := range statements {
			switch n := s.Stmt.(type) {
			case *ast.Use:
				if want(n.Kind, n.Name.Parts); n.Kind == "DATABASE" || n.Kind == "SCHEMA" && len(n.Name.Parts) == 2 {
					database = append(n.Name.Parts, "")[0]
				} else if n.Kind == "ROLE" && n.Name.Parts != nil && slices.Contains(wanted, key("ROLE", n.Name.Parts)) {
					acting = append(acting, ident.Quote(n.Name.Last()))
				}
			case *ast.Grant:
				want(n.To.Kind, n.To.Name.Parts)
				want(n.On.Kind, n.On.Name.Parts)
			case *ast.Create:
				switch parts := n.Name.Parts; {
				case len(parts) == 3:
					want("SCHEMA", parts[:2])
				case len(parts) == 2 && n.Kind == "SCHEMA":
					want("DATABASE", parts[:1])
				case len(parts) == 2 && n.Kind != "DATABASE ROLE":
					want("SCHEMA", parts[:1])
				case len(parts) == 1 && n.Kind == "DATABASE":
					database = parts[0]
				}
				if n.Name.Parts != nil {
					made[key(n.Kind, n.Name.Parts)] = true
				}
				if o := n.Options.Get("WAREHOUSE"); o != nil {
					name, _ := parse.Name(o.Text)
					want("WAREHOUSE", name)
				}
			}
		}
	}
	script.Name, script.Text = "(assumed objects)", "SET (FIRN_DATABASE, FIRN_SCHEMA, FIRN_WAREHOUSE) = (CURRENT_DATABASE(), CURRENT_SCHEMA(), CURRENT_WAREHOUSE());\n"
	for _, k := range wanted {
		script.Text += "CREATE " + k + ";\nUSE DATABASE IDENTIFIER($FIRN_DATABASE); USE SCHEMA IDENTIFIER($FIRN_SCHEMA);\n"
	}
	for _, role := range acting {
		script.Text += "GRANT ROLE ACCOUNTADMIN TO ROLE " + role + "; GRANT ROLE " + role + " TO USER " + catalog.DefaultUser + ";\n"
	}
	script.Text += "USE WAREHOUSE IDENTIFIER($FIRN_WAREHOUSE); UNSET (FIRN_DATABASE, FIRN_SCHEMA, FIRN_WAREHOUSE);\n"
	return script
}
