package frame

// Shortened cuts a cell to a length that fits in a message.
func Shortened(cell string) string {
	const most = 40
	if runes := []rune(cell); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return cell
}
