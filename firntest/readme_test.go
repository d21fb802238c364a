package firntest_test

import (
	"testing"
	"time"

	"github.com/firnlib/firn/firntest"
)

func TestArchive(t *testing.T) {
	acct := firntest.New(t)
	acct.Exec(`
		create table orders (id int, item varchar);
		create table archive (id int, item varchar);
		create stream new_orders on table orders append_only = true;
		create task copy_orders warehouse = compute_wh schedule = '1 hour'
			as insert into archive select id, item from new_orders;
		alter task copy_orders resume`)
	acct.Exec(`insert into orders values (1, 'tea'), (2, 'jam')`)
	acct.Advance(2 * time.Hour) // virtual time: nothing sleeps
	acct.Rows("archive").Is("1|tea", "2|jam")
}
