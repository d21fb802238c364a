package firntest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/firnlib/firn/firntest"
)

// printer stands for the *testing.T that a test has.
type printer struct{}

func (printer) Helper()                           {}
func (printer) Cleanup(func())                    {}
func (printer) Context() context.Context          { return context.Background() }
func (printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (printer) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

func ExampleAccount_Explain() {
	acct := firntest.New(printer{})
	acct.Exec("create task nightly schedule = 'using cron 0 2 * * * UTC' as select 1")
	fmt.Println(acct.Explain("nightly"))
	// Output:
	// task TEST.PUBLIC.NIGHTLY:
	//   it has not run in the last seven days
	//   it was never resumed: ALTER TASK TEST.PUBLIC.NIGHTLY RESUME
}
