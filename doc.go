// Package mercer is kernel regression for data whose rows depend on each other and whose labels are few.
//
// [Fit] learns a [Model] from a [table.Source], such as a file from [table.Open] or plain numbers from
// [Arrays]. A row whose target is blank is an unlabelled row. [Fill] fits and writes the table back
// with its blanks filled.
//
// A prediction depends only on the model and on the inputs of its own and earlier rows. On one
// machine, the same data, options and seed give the same bytes at any number of threads.
//
// Notes and errors are values with a kind and fields: see package [note].
package mercer
