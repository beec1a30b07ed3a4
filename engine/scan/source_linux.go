//go:build !maclike

package scan

func newSource() (source, error) { return &procfs{}, nil }
