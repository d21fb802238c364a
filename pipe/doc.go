// Package pipe brings files into tables as Snowflake does, and writes them out.
//
// A [Service] holds the files that one store can reach. A file has a URL. It is
// put there by [Service.Put], or found in a mounted [io/fs.FS] or a local folder;
// nothing is ever fetched from a network. As on Snowflake, files are outside
// transactions. A [Location] is a stage and a prefix within it.
//
// A [Copy] says which files go into which table, in what [Format], and what a bad
// row does. [Service.Copy] runs one in a transaction, and the table remembers
// what it has loaded. It is as strict as Snowflake; package fixture is the
// forgiving reader.
//
// A [Pipe] runs a Copy on each file that arrives, [Latency] later on the virtual
// clock. A [Listing] is a table that mirrors a location: a directory table or
// an external table. Both are ids, valid in every later fork.
package pipe
