package vault_test

import (
	"context"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/vault"
)

func TestOrderHistory(t *testing.T) {
	text, err := os.ReadFile("testdata/shop.yaml")
	require.NoError(t, err)
	model, err := vault.ParseYAML(text)
	require.NoError(t, err)

	ctx, account := t.Context(), firn.New()
	defer account.Close()
	shop, err := vault.Deploy(ctx, account, model)
	require.NoError(t, err)

	_, err = account.Exec(ctx, `INSERT INTO orders VALUES
		('o1', 'c1', 'new',  '2024-01-01 09:00'),
		('o1', 'c1', 'new',  '2024-01-01 09:05'),
		('o1', 'c1', 'paid', '2024-01-01 09:10')`)
	require.NoError(t, err)
	require.NoError(t, account.Advance(ctx, time.Minute))

	var history string
	require.NoError(t, account.DB().QueryRow(
		"SELECT LISTAGG(status, ' ') WITHIN GROUP (ORDER BY applied_ts) FROM sat_order_history").Scan(&history))
	require.Equal(t, "new paid", history)

	violations, err := shop.Violations(ctx, account.DB())
	require.NoError(t, err)
	require.Empty(t, violations)
}

func eraseCustomer(ctx context.Context, shop *vault.Vault, db vault.DB, id string) error {
	return shop.Erase(ctx, db, vault.Erasure{Hub: "customer", Key: []string{id}})
}

func TestEraseCustomer(t *testing.T) {
	inBothModes(t, customers(t, ""), func(t *testing.T, r *rig) {
		r.step("INSERT INTO crm (id, tier) VALUES ('c1', 'gold'), ('c2', 'tin')")
		require.NoError(t, eraseCustomer(t.Context(), r.Vault, r.DB(), "c1"))
		r.expect("SELECT tier FROM sat_tier", "tin")
	})
}

// Go in the manual is the code above, SQL is what its model prints, and YAML deploys.
func TestManual(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		return string(text)
	}
	script, err := parse(t, read("testdata/shop.yaml")).SQL()
	require.NoError(t, err)
	manual := read("../docs/vault.md")
	require.Contains(t, manual, read("testdata/shop.yaml"))
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		switch language, text := block[1], block[2]; language {
		case "go":
			require.Contains(t, read("docs_test.go"), text)
		case "sql":
			require.Contains(t, script, text)
		case "yaml":
			inBothModes(t, parse(t, text), func(t *testing.T, r *rig) { require.Empty(t, r.audit()) })
		}
	}
}
