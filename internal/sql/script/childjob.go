package script

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

// A childJob is a statement that ASYNC started. It runs to its end at once,
// which is one of the orders that Snowflake allows. Its outcome waits for AWAIT.
type childJob struct {
	rows    *Rows
	err     error
	awaited bool // by AWAIT ALL
}

func (in *interpreter) startJob(stmt *ast.Statement) (*childJob, error) {
	frame := in.frame(nil)
	frame.Assign = nil // a child job has no OUT arguments
	if _, dynamic := stmt.Stmt.(*ast.ExecuteImmediate); !dynamic {
		frame.Names = nil
	}
	job := &childJob{}
	job.rows, job.err = in.host.Statement(in.ctx, stmt, frame)
	if job.err != nil && !plan.Catchable(job.err) {
		return nil, job.err
	}
	in.jobs = append(in.jobs, job)
	in.last = nil
	if job.rows != nil {
		in.last = &Rows{QueryID: job.rows.QueryID}
	}
	return job, nil
}

// fill gives a RESULTSET the rows of a statement, or the child job that will.
func (in *interpreter) fill(set *resultSet, stmt *ast.Statement) (err error) {
	var filled resultSet
	if stmt.Async {
		filled.job, err = in.startJob(stmt)
	} else {
		filled.rows, err = in.sql(stmt, nil)
	}
	*set = filled
	return err
}

// await runs AWAIT and CANCEL. The latter always comes too late to stop a job.
func (in *interpreter) await(a *ast.Await) error {
	if a.Name == "" {
		return raise(statementError, a, in.awaitAll())
	}
	set, err := find[*resultSet](in.scope, a.Name, "RESULTSET")
	if err != nil || a.Cancel || set.job == nil {
		return err
	}
	job := set.job
	in.jobs = slices.DeleteFunc(in.jobs, func(other *childJob) bool { return other == job })
	*set = resultSet{rows: job.rows}
	in.last = job.rows
	return raise(statementError, a, job.err)
}

// awaitAll returns the error of the first job that failed.
func (in *interpreter) awaitAll() (err error) {
	for _, job := range in.jobs {
		job.awaited = true
		err = cmp.Or(err, job.err)
	}
	in.jobs = nil
	return err
}
