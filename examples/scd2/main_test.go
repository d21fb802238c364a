package main

func Example() {
	main()
	// Unordered output:
	// customer 1 is basic from 2024-01-01 until 2024-01-02
	// customer 2 is basic from 2024-01-01 until 2024-01-03
	// customer 1 is gold from 2024-01-02 until now
}
