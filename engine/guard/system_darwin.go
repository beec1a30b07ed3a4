package guard

// surviveReservedSignals has nothing to do: macOS has no real-time signals.
func surviveReservedSignals() {}
