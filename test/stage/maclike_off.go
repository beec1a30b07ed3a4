//go:build !maclike

package stage

// MacLike says that the programs under test see no more than they would on a Mac. The tag maclike sets it.
const MacLike = false
