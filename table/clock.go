package table

const (
	roleStamp = "stamp"
	roleYear  = "year"
)
