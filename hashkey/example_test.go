package hashkey_test

import (
	"fmt"

	"github.com/firnlib/firn/hashkey"
)

func Example() {
	config := hashkey.AutomateDV()
	key, _ := config.Key(" ab-7 ")
	diff, _ := config.Diff(nil,
		hashkey.Attribute{Name: "NAME", Value: "Ines"},
		hashkey.Attribute{Name: "BORN", Value: "1990-02-03"},
		hashkey.Attribute{Name: "PRICE", Value: "12.50"})
	fmt.Println(key)
	fmt.Println(diff)
	// Output:
	// E71AD8045E3752B82015B3794F6F49D6
	// 2331DFBDD7A7ED6DE818263BD16EA6E8
}

func ExampleConfig_KeyPlan() {
	config := hashkey.Cuba()
	config.Tenant = "acme"
	link, _ := config.KeyPlan(
		hashkey.Group{Columns: 1},
		hashkey.Group{Columns: 2, CollisionCode: "crm"},
		hashkey.Group{Columns: 1, Dependent: true})
	text, _ := link.Text("o-1", "eu", nil, 3)
	fmt.Println(text)
	// Output: ACME||DEFAULT||O-1||ACME||CRM||EU||-1||3
}
