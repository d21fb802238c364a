package main

func Example() {
	main()
	// Output:
	// # A replicated table: each update is a state
	// c1 one@example.com gold
	// c1 one@example.com platinum
	// c2 two@example.com silver
	// # A delete is a status
	// c1 I
	// c2 I
	// c2 D
	// # The live customers
	// c1 platinum
	// # A change log: statuses have the source's times
	// o1 I Jan 01
	// o2 I Jan 01
	// o2 D Jan 03
	// # The delete also closes a link that arrived after it
	// o1 c1 Jan 01 open
	// o2 c2 Jan 01 Jan 02
	// o2 c1 Jan 02 Jan 03
	// # Customer c1 is erased
	// c2 two@example.com silver
	// # and stays so when the source sends the address again
	// c2 two@example.com silver
	// # Violations: 0
}
