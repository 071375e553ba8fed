package solve

// A Path solves a primal system at any noise, from one set of sums over its rows.
type Path struct {
	system  System
	options Options
	sums    *Sums
}

// NewPath takes a system that [System.IsPrimal], and has no drift. The caller must Close the path.
func NewPath(s System, o Options) (*Path, error) {
	s.Centres = s.unitCentres()
	sums, err := NewSums(s, o, true)
	if err != nil {
		return nil, err
	}
	if err := sums.Add(o.Team, s.X, s.Y, s.Weights, Masks(s.Folds, s.X.Count)); err != nil {
		sums.Close()
		return nil, err
	}
	return &Path{s, o, sums}, nil
}

// At returns the solution of the system with another Noise.
func (p *Path) At(noise float64) (*Solution, error) {
	s := p.system
	s.Noise = noise
	return p.sums.Solve(s, p.options)
}

// Close frees the sums.
func (p *Path) Close() { p.sums.Close() }

// primal solves a linear kernel in its own columns.
func primal(s System, o Options) (*Solution, error) {
	path, err := NewPath(s, o)
	if err != nil {
		return nil, err
	}
	defer path.Close()
	solution, err := path.At(s.Noise)
	if err != nil {
		return nil, err
	}
	if o.Solver != Nystrom {
		solution.Solver = Exact
	}
	solution.Totals, err = path.sums.Totals(s.Y.Count)
	return solution, err
}
