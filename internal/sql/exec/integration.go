package exec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
)

func checkTopic(arn string) error {
	if parts := strings.Split(arn, ":"); len(parts) != 6 || parts[0] != "arn" || parts[2] != "sns" {
		return fault.Compilation("'%s' is not the ARN of an SNS topic, such as arn:aws:sns:us-east-1:123456789012:name", arn)
	}
	return nil
}

func snsPolicy(c systemCall) (value.Value, error) {
	topic := c.args[0].Text()
	return value.NewText(fmt.Sprintf(`{"Version":"2012-10-17","Statement":[{"Sid":"1","Effect":"Allow","Principal":{"AWS":%q},"Action":["sns:Subscribe"],"Resource":[%s]}]}`,
		spec.PlaceholderUser, result.JSON(topic))), checkTopic(topic)
}

func createIntegration(_ *statement, c *ast.Create, o, _ *catalog.Object) error {
	if c.Kind == string(catalog.Integration) {
		return fault.Compilation("CREATE INTEGRATION needs STORAGE, NOTIFICATION or API before INTEGRATION")
	}
	category := strings.TrimSuffix(c.Kind, " INTEGRATION")
	required := map[string][]string{
		"STORAGE": {"TYPE", "STORAGE_PROVIDER", "STORAGE_ALLOWED_LOCATIONS"}, "NOTIFICATION": {"TYPE"}, "API": {"API_PROVIDER"},
	}[category]
	if strings.HasPrefix(o.Properties["STORAGE_PROVIDER"], "S3") {
		required = append(required, "STORAGE_AWS_ROLE_ARN")
	}
	o.Spec = &spec.Integration{Category: category}
	if missing := slices.DeleteFunc(required, func(name string) bool { return o.Properties[name] != "" }); len(missing) > 0 {
		return fault.MissingOption.Errorf("Missing option(s): %v", missing)
	}
	return nil
}
