package main

import "errors"

func readFootprint(int) (footprint, error) { return footprint{}, errors.ErrUnsupported }
