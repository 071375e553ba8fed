package views

// HistoryBytes is the most that the [Bank.Histories] of so many labels take.
func (b *Bank) HistoryBytes(labels int) float64 {
	const bytes = 4
	return bytes * float64(min(min(labels, mostHistories)*b.Plan.Depth*len(b.Plan.Channels), historyCells))
}

// TuningBytes estimates what tuning takes on so many labels and threads, beyond the matrices of its samples.
func (b *Bank) TuningBytes(labels, threads int) float64 {
	// A column has two lengthscales, each with a shift of its own and one for its input. The information
	// on those is held three times over, and the column's values and directions about a dozen times.
	const bytes, shiftsPerColumn, informations, columnCopies = 8, 4, 3, 12
	block, all := min(labels, firstSample), min(labels, firstSample)
	if labels >= secondFrom {
		block, all = min(labels, 3*neighbourhood/2), min(labels, mostBlocks*firstSample)
	}
	var total float64
	views := b.known(labels, true)
	for _, v := range views[:min(threads, len(views))] {
		shifts := shiftsPerColumn * len(v.inputs)
		total += bytes * float64(informations*shifts*min(shifts, all)+columnCopies*len(v.inputs)*block)
	}
	return max(total, 2*b.HistoryBytes(labels)) // the search for lags comes after
}
