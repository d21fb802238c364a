package main

func Example() {
	main()
	// Output:
	// # A table with a standard and an append-only stream
	// HAS_DATA=false
	// # Five readers join, and both streams show them
	// ID=1 NAME=ash FINE=0 ACTION=INSERT ISUPDATE=false
	// ID=2 NAME=birch FINE=0 ACTION=INSERT ISUPDATE=false
	// ID=3 NAME=cedar FINE=0 ACTION=INSERT ISUPDATE=false
	// ID=4 NAME=elm FINE=0 ACTION=INSERT ISUPDATE=false
	// ID=5 NAME=fir FINE=0 ACTION=INSERT ISUPDATE=false
	// SAME_ROW_IDS=5
	// # DML consumes one stream and leaves the other
	// NET_CHANGES=5 ARRIVALS=0
	// # A SELECT consumes nothing, even in a transaction
	// INSIDE=5
	// AFTERWARDS=5
	// # DML that keeps no row still consumes them all
	// NET_CHANGES=0
	// # A new column makes no changes, and pending rows have its default
	// ID=1 WIDTH=10 ACTION=INSERT ISUPDATE=false
	// ID=2 WIDTH=10 ACTION=INSERT ISUPDATE=false
	// # A row that comes and goes shows only in the append-only stream
	// NET_CHANGES=0
	// ID=6 NAME=gum FINE=0 ACTION=INSERT ISUPDATE=false
	// # An update to the same value is no change, and a real one is a pair
	// NET_CHANGES=0
	// ID=3 NAME=cedar FINE=0 ACTION=DELETE ISUPDATE=true
	// ID=3 NAME=cedar FINE=10 ACTION=INSERT ISUPDATE=true
	// # Several updates net to the first and the last image
	// ID=3 NAME=cedar FINE=0 ACTION=DELETE ISUPDATE=true
	// ID=3 NAME=cypress FINE=30 ACTION=INSERT ISUPDATE=true
	// ROW_IDS=1
}
