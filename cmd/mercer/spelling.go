package main

import (
	"regexp"

	"github.com/mercer/mercer/internal/phrase"
)

// unlikeFlags are the options whose flag is not simply their name in lower case, with hyphens.
var unlikeFlags = map[string]string{
	"Targets":            "target",
	"Lengthscales":       "lengthscale",
	"ColumnLengthscales": "lengthscale",
	"Lambdas":            "lambda",
	"Centres":            "centers",
	"Tolerance":          "label-tolerance",
	"Span":               "label-span",
	"Delay":              "label-delay",
}

var punctuation = regexp.MustCompile(`^[[:punct:]]+$`)

// flagOf returns the name of the flag that sets an option, given by its name in Go.
func flagOf(option string) string {
	if flag, ok := unlikeFlags[option]; ok {
		return flag
	}
	return phrase.Hyphenated(option)
}

// asFlag is the command line's [note.Spelling]: "--max-memory", "--solver exact", "--decimal=,".
func asFlag(option, value string) string {
	flag := "--" + flagOf(option)
	switch {
	case value == "":
		return flag
	case punctuation.MatchString(value): // on its own it would read as the sentence's
		return flag + "=" + value
	}
	return flag + " " + value
}
