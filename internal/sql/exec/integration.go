package exec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// Placeholders for the identities that Snowflake would have in a cloud.
const (
	placeholderUser  = "arn:aws:iam::000000000000:user/firn"
	placeholderQueue = "arn:aws:sqs:us-east-1:000000000000:firn-snowpipe"
)

// An integrationCategory is the Spec of an integration: STORAGE, NOTIFICATION or API.
type integrationCategory string

func init() {
	k := &objectKind{
		options: merged(commonOptions, options{
			"TYPE": upperCase, "ENABLED": boolean, "STORAGE_PROVIDER": oneOf("S3", "S3GOV", "S3CHINA", "GCS", "AZURE"),
			"STORAGE_ALLOWED_LOCATIONS": stringList, "STORAGE_BLOCKED_LOCATIONS": stringList, "ALLOWED_RECIPIENTS": stringList,
		}, recorded("STORAGE_AWS_ROLE_ARN STORAGE_AWS_EXTERNAL_ID STORAGE_AWS_OBJECT_ACL AZURE_TENANT_ID USE_PRIVATELINK_ENDPOINT "+
			"NOTIFICATION_PROVIDER DIRECTION AWS_SNS_TOPIC_ARN AWS_SNS_ROLE_ARN AZURE_STORAGE_QUEUE_PRIMARY_URI AZURE_EVENT_GRID_TOPIC_ENDPOINT "+
			"GCP_PUBSUB_SUBSCRIPTION_NAME GCP_PUBSUB_TOPIC_NAME DEFAULT_RECIPIENTS DEFAULT_SUBJECT "+
			"WEBHOOK_URL WEBHOOK_SECRET WEBHOOK_BODY_TEMPLATE WEBHOOK_HEADERS "+
			"API_PROVIDER API_AWS_ROLE_ARN API_ALLOWED_PREFIXES API_BLOCKED_PREFIXES AZURE_AD_APPLICATION_ID GOOGLE_AUDIENCE"), options{"API_KEY": secret}),
		permanent: "TYPE", create: createIntegration, describe: describeIntegration,
		header: "name type category enabled:bool comment created_on:time",
		row: func(_ *statement, o *catalog.Object) ([]any, error) {
			return []any{o.Name, cmp.Or(o.Properties["TYPE"], "EXTERNAL_API"), o.Spec, o.Properties["ENABLED"] != "FALSE", orNull(o.Comment()), o.Created}, nil
		},
	}
	kinds[catalog.Integration] = k
	for _, category := range []integrationCategory{"STORAGE", "NOTIFICATION", "API"} {
		shows[string(category)+" INTEGRATION"] = func(st *statement, show *ast.Show) (*Result, error) {
			all, err := st.visible(show, catalog.Integration)
			list := newListing(k.header)
			for _, o := range all {
				if row, _ := k.row(st, o); o.Spec == category && wanted(show, o.Name) {
					list.add(row...)
				}
			}
			return list, err
		}
	}
	systemFunctions["SYSTEM$GET_AWS_SNS_IAM_POLICY"] = systemFunction{params: texts(1), result: storage.Text, call: snsPolicy}
}

func checkTopic(arn string) error {
	if parts := strings.Split(arn, ":"); len(parts) != 6 || parts[0] != "arn" || parts[2] != "sns" {
		return fault.Compilation("'%s' is not the ARN of an SNS topic, such as arn:aws:sns:us-east-1:123456789012:name", arn)
	}
	return nil
}

func snsPolicy(_ *Session, _ *plan.Binder, _ *rel.Exec, args []value.Value) (value.Value, error) {
	topic := args[0].Text()
	return value.NewText(fmt.Sprintf(`{"Version":"2012-10-17","Statement":[{"Sid":"1","Effect":"Allow","Principal":{"AWS":%q},"Action":["sns:Subscribe"],"Resource":[%s]}]}`,
		placeholderUser, jsonText(topic))), checkTopic(topic)
}

func createIntegration(_ *statement, c *ast.Create, o, _ *catalog.Object) error {
	if c.Kind == string(catalog.Integration) {
		return fault.Compilation("CREATE INTEGRATION needs STORAGE, NOTIFICATION or API before INTEGRATION")
	}
	category := integrationCategory(strings.TrimSuffix(c.Kind, " INTEGRATION"))
	required := map[integrationCategory][]string{
		"STORAGE": {"TYPE", "STORAGE_PROVIDER", "STORAGE_ALLOWED_LOCATIONS"}, "NOTIFICATION": {"TYPE"}, "API": {"API_PROVIDER"},
	}[category]
	if strings.HasPrefix(o.Properties["STORAGE_PROVIDER"], "S3") {
		required = append(required, "STORAGE_AWS_ROLE_ARN")
	}
	o.Spec = category
	if missing := slices.DeleteFunc(required, func(name string) bool { return o.Properties[name] != "" }); len(missing) > 0 {
		return fault.MissingOption.Errorf("Missing option(s): %v", missing)
	}
	return nil
}

func describeIntegration(_ *statement, o *catalog.Object) (*Result, error) {
	p, externalID := map[string]string{}, fmt.Sprint("FIRN_SFCRole=", o.ID)
	switch provider := cmp.Or(o.Properties["STORAGE_PROVIDER"], strings.ToUpper(o.Properties["NOTIFICATION_PROVIDER"])); {
	case strings.HasPrefix(provider, "S3"):
		p["STORAGE_AWS_IAM_USER_ARN"], p["STORAGE_AWS_EXTERNAL_ID"] = placeholderUser, externalID
	case provider == "AWS_SNS":
		p["SF_AWS_IAM_USER_ARN"], p["SF_AWS_EXTERNAL_ID"] = placeholderUser, externalID
	case provider == "GCS":
		p["STORAGE_GCP_SERVICE_ACCOUNT"] = "firn@firn.invalid"
	case provider == "GCP_PUBSUB":
		p["GCP_PUBSUB_SERVICE_ACCOUNT"] = "firn@firn.invalid"
	case strings.HasPrefix(provider, "AZURE"):
		p["AZURE_CONSENT_URL"], p["AZURE_MULTI_TENANT_APP_NAME"] = "https://firn.invalid/consent", "firn"
	}
	maps.Copy(p, o.Properties)
	list := newListing("property property_type property_value property_default").add("ENABLED", "Boolean", p["ENABLED"] != "FALSE", false)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if strings.HasSuffix(name, "_LOCATIONS") {
			list.add(name, "List", strings.Join(listed(p[name]), ","), "[]")
		} else if name != "ENABLED" && name != "TYPE" {
			list.add(name, "String", p[name], "")
		}
	}
	return list, nil
}

// checkAccess fails unless the storage integration of that name, if one is named, allows a URL and may be used.
func checkAccess(b *plan.Binder, name, url string) error {
	o, err := allowing(b.Tx, name, url)
	if o == nil {
		return err
	}
	return b.Scope.Require(b.Tx, o, catalog.Usage)
}

// allowing returns the storage integration of that name, which must be enabled and allow a URL. It returns nil for no name.
func allowing(tx *storage.Tx, name, url string) (*catalog.Object, error) {
	if name == "" {
		return nil, nil
	}
	o, err := catalog.Scope{}.Find(tx, catalog.Integration, []string{name})
	if err != nil {
		return nil, err
	}
	if o.Properties["ENABLED"] == "FALSE" {
		return nil, fault.Invalid("Integration '%s' is not enabled.", name)
	}
	covers := func(prefix string) bool {
		scheme, path, _ := strings.Cut(strings.TrimSuffix(prefix, "/")+"/", "://")
		given, rest, _ := strings.Cut(url+"/", "://")
		return prefix == "*" || strings.EqualFold(scheme, given) && strings.HasPrefix(rest, path)
	}
	if !slices.ContainsFunc(listed(o.Properties["STORAGE_ALLOWED_LOCATIONS"]), covers) || slices.ContainsFunc(listed(o.Properties["STORAGE_BLOCKED_LOCATIONS"]), covers) {
		return nil, fault.LocationNotAllowed.Errorf("Location '%s' is not allowed by integration %s. Please use DESC INTEGRATION to check out allowed and blocked locations.", url, o.Name)
	}
	return o, nil
}
