// Command streams plays story.sql, a tour of how streams behave, and prints what each query sees.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"strings"

	"github.com/firnlib/firn"
)

//go:embed story.sql
var story string

func main() {
	acct := firn.New()
	defer acct.Close()
	for line := range strings.Lines(story) {
		if title, ok := strings.CutPrefix(line, "-- "); ok {
			fmt.Print("# ", title)
		} else if strings.TrimSpace(line) != "" {
			play(acct, line)
		}
	}
}

func play(acct *firn.Account, statement string) {
	result, err := acct.Query(context.Background(), statement)
	if err != nil {
		log.Fatal(err)
	}
	if !strings.HasPrefix(statement, "select") {
		return
	}
	for _, row := range result.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = fmt.Sprintf("%s=%v", strings.TrimPrefix(result.Columns[i].Name, "METADATA$"), cell)
		}
		fmt.Println(strings.Join(cells, " "))
	}
}
