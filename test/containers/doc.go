// Package containers tests the built programs against a real Docker Engine. The tests have the build tag "containers",
// and use only the engine that scripts/containers/with has started for them.
package containers
