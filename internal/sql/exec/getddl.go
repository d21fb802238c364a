package exec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

func init() {
	systemFunctions["GET_DDL"] = systemFunction{params: append(texts(2), storage.Boolean), optional: 1, result: storage.Text, call: getDDL}
}

// getDDL gives SQL that makes an object again. It means what Snowflake's does, and is not laid out the same to the letter.
func getDDL(s *Session, b *plan.Binder, _ *rel.Exec, args []value.Value) (value.Value, error) {
	kind := strings.ReplaceAll(strings.ToUpper(args[0].Text()), "_", " ")
	if kind == "POLICY" {
		kind = string(catalog.MaskingPolicy)
		if _, err := named(b.Scope, b.Tx, catalog.MaskingPolicy, args[1].Text()); err != nil {
			kind = string(catalog.RowAccessPolicy)
		}
	}
	statements, err := parse.Script("DESCRIBE " + kind + " " + args[1].Text())
	if err != nil || len(statements) != 1 {
		return value.Value{}, fault.Compilation("GET_DDL takes a kind of object and a name, not '%s', '%s'", args[0].Text(), args[1].Text())
	}
	st := &statement{Session: s, Binder: b}
	o, err := st.object(statements[0].Stmt.(*ast.Describe).Object, b.Scope)
	if o == nil || err != nil && kind != "TABLE" && kind != "VIEW" {
		return value.Value{}, plan.Within("", err)
	}
	text, err := ddlWriter{b, args[2].Bool()}.object(o)
	return value.NewText(text), err
}

type ddlWriter struct {
	*plan.Binder
	qualify bool
}

func (w ddlWriter) name(o *catalog.Object) string {
	if w.qualify {
		return catalog.FullName(w.Tx, o)
	}
	return ident.Quote(o.Name)
}

func (w ddlWriter) object(o *catalog.Object) (string, error) {
	if o.Secure && !w.Scope.Has(w.Tx, o.Owner) || o.Imported {
		return "", fault.HiddenDefinition.Errorf("The definition of the secure or shared %s '%s' is shown only to its owner.", o.Kind, o.Name)
	}
	transient := o.Transient && strings.Contains(kinds[o.Kind].modifiers, "TRANSIENT")
	head := "create or replace " + onlyIf(o.Secure, "secure ") + onlyIf(o.Session != 0, "temporary ") + onlyIf(transient && o.Session == 0, "transient ") +
		strings.ToLower(string(o.Kind)) + " " + w.name(o)
	switch record := o.Spec.(type) {
	case *spec.View:
		if record.Text != "" {
			return w.defined(head, o, record.Text)
		}
	case *spec.Sequence:
		return fmt.Sprintf("%s start with %d increment by %d %s%s;", head, record.Start, record.Step,
			either(o.Properties["ORDER"] != "", "order", "noorder"), spellProperties(o, " ", "START", "INCREMENT", "ORDER", "NOORDER")), nil
	case *spec.Policy:
		return fmt.Sprintf("%s as %s returns %s ->\n%s\n%s;", head, spellParams(record.Params), record.Result, record.Body.Text, spellProperties(o, " ")), nil
	case *Routine:
		return routineDDL(head, o, record)
	case *sqlPipe:
		return head + spellProperties(o, " ", pausedOption) + " as " + record.text + ";", nil
	}
	switch o.Kind {
	case catalog.Database, catalog.Schema:
		return w.container(head, o)
	case catalog.Table:
		body, err := w.columns(o)
		return head + body + ";", err
	case catalog.DynamicTable:
		d, _ := dynamics.Get(w.Tx, o.ID)
		return w.defined(head, o, d.text)
	case catalog.Stream:
		if on := catalog.Live(w.Tx, o.Source); on != nil {
			return fmt.Sprintf("%s on %s %s%s;", head, strings.ToLower(string(on.Kind)), catalog.FullName(w.Tx, on), spellProperties(o, " ")), nil
		}
	case catalog.FileFormat:
		return head + spellProperties(o, "\n\t") + ";", nil
	case catalog.Task:
		return w.task(head, o)
	}
	return "", fault.Unsupported("GET_DDL of the %s %s", o.Kind, o.Name)
}

// defined spells a view or dynamic table as it now is, with the query of the statement that made it.
func (w ddlWriter) defined(head string, o *catalog.Object, statement string) (string, error) {
	parsed, err := parse.Script(statement)
	if err != nil {
		return "", err
	}
	c, ok := parsed[0].Stmt.(*ast.Create)
	if !ok {
		return "", fault.Unsupported("GET_DDL of the %s %s", o.Kind, o.Name)
	}
	if c.Recursive {
		head = strings.Replace(head, "view ", "recursive view ", 1)
	}
	body, err := w.columns(o)
	return head + body + " as " + c.Text + ";", err
}

func routineDDL(head string, o *catalog.Object, r *Routine) (string, error) {
	if r.Language == "EXTERNAL" {
		return "", fault.Unsupported("GET_DDL of the external function %s", o.Name)
	}
	returns := r.Result.String()
	if r.IsTable {
		returns = "TABLE " + spellTyped(r.Columns, nil)
	}
	head += spellTyped(r.Params, r.defaults) + "\nRETURNS " + returns + onlyIf(r.notNull, " NOT NULL") + "\nLANGUAGE " + r.Language
	flags := []string{"STRICT", "IMMUTABLE", "VOLATILE", "MEMOIZABLE"}
	for _, flag := range flags {
		head += onlyIf(o.Properties[flag] != "", "\n"+flag)
	}
	rights := onlyIf(o.Kind == catalog.Procedure, "\nEXECUTE AS "+cmp.Or(o.Properties["EXECUTE AS"], "OWNER"))
	return head + spellProperties(o, "\n", append(flags, "LANGUAGE")...) + rights + "\nAS " + ident.Literal(r.Text) + ";", nil
}

func spellTyped(params []storage.Column, defaults []*ast.Source) string {
	parts := make([]string, len(params))
	for i, p := range params {
		if parts[i] = fmt.Sprint(ident.Quote(p.Name), " ", p.Type); defaults != nil && defaults[i] != nil {
			parts[i] += " DEFAULT " + defaults[i].Text
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// spellProperties spells the options of o that are written with an equals sign, but for some.
func spellProperties(o *catalog.Object, separator string, except ...string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(o.Properties)) {
		switch v := o.Properties[name]; {
		case strings.Contains(name, " ") || name == "TAG" || name == "SECURE" || slices.Contains(except, name):
		case references[name] != "":
			text += separator + strings.ToLower(name) + "=" + ident.Quote(v)
		case name != "COMMENT" && (v == "TRUE" || v == "FALSE"):
			text += separator + strings.ToLower(name+"="+v)
		case name != "COMMENT" && v != "" && (strings.Trim(v, "0123456789") == "" && !strings.HasSuffix(name, "_VERSION") || v[0] == '(' && v[len(v)-1] == ')'):
			text += separator + strings.ToLower(name) + "=" + v
		default:
			text += separator + strings.ToLower(name) + "=" + ident.Literal(v)
		}
	}
	return text
}

// container lists what a database or schema holds in the order that it was made, which is one that runs.
func (w ddlWriter) container(head string, o *catalog.Object) (string, error) {
	parts := []string{head + onlyIf(o.Properties["MANAGED ACCESS"] != "", " with managed access") + spellProperties(o, " ") + ";"}
	for _, inner := range slices.SortedFunc(catalog.Children(w.Tx, o.ID, ""), func(a, b *catalog.Object) int { return cmp.Compare(a.ID, b.ID) }) {
		if inner.Session != 0 || inner.Kind == catalog.Stage || !w.Scope.Sees(w.Tx, inner) {
			continue
		}
		text, err := w.object(inner)
		if err != nil {
			return "", err
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n\n"), nil
}

func spellNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = ident.Quote(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

// columns spells the list of columns of a table or view, and the options that follow it.
func (w ddlWriter) columns(o *catalog.Object) (string, error) {
	columns, err := columnsOf(w.Binder, o)
	rules := spec.RulesOf(o)
	var lines []string
	for _, c := range columns {
		line := ident.Quote(c.Name) + onlyIf(o.Kind != catalog.View, " "+c.Type.String()+onlyIf(c.Required, " NOT NULL"))
		if d, ok := c.Default.(*store.Identity); ok && o.Kind == catalog.Table {
			line += fmt.Sprintf(" autoincrement start %d increment %d order", d.Start, d.Step)
		} else if c.Default != nil && o.Kind == catalog.Table {
			line += " DEFAULT " + c.Default.String()
		}
		if mask, ok := rules.Masks[c.Name]; ok {
			line += " WITH MASKING POLICY " + catalog.FullName(w.Tx, catalog.Get(w.Tx, mask.Policy)) + " USING " + spellNames(mask.Columns)
		}
		if comment := rules.Comments[c.Name]; comment != "" {
			line += " COMMENT " + ident.Literal(comment)
		}
		lines = append(lines, line)
	}
	for _, k := range rules.Constraints {
		line := strings.ToLower(k.Kind) + " " + spellNames(k.Columns)
		if !strings.HasPrefix(k.Name, "SYS_CONSTRAINT_") {
			line = "constraint " + ident.Quote(k.Name) + " " + line
		}
		if !k.References.IsZero() {
			line += " references " + ident.Spell(k.References.Parts) + onlyIf(k.RefColumns != nil, spellNames(k.RefColumns))
		}
		lines = append(lines, line)
	}
	tail := spellProperties(o, " ")
	if cluster := o.Properties["CLUSTER BY"]; cluster != "" {
		tail += " cluster by " + cluster
	}
	if p := rules.RowPolicy; p != nil {
		tail += " WITH ROW ACCESS POLICY " + catalog.FullName(w.Tx, catalog.Get(w.Tx, p.Policy)) + " ON " + spellNames(p.Columns)
	}
	return fmt.Sprintf(" (\n\t%s\n)%s", strings.Join(lines, ",\n\t"), tail), err
}

func (w ddlWriter) task(head string, o *catalog.Object) (string, error) {
	def, err := o.Task().Definition(w.Tx)
	if err != nil {
		return "", err
	}
	t := sqlOf(&def.Spec)
	if t.body == nil {
		return "", fault.Unsupported("GET_DDL of the task %s, whose body is Go", o.Name)
	}
	if head += spellProperties(o, "\n\t", "FINALIZE"); def.Finalize != 0 {
		head += "\n\tfinalize=" + taskName(w.Tx, def.Finalize)
	}
	if len(def.After) > 0 {
		head += "\n\tafter " + strings.Join(taskNames(w.Tx, def.After), ", ")
	}
	if t.when != nil {
		head += "\n\twhen " + t.when.Text
	}
	return head + "\n\tas " + t.body.Text + ";", nil
}
