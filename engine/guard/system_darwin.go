package guard

const descriptorFolder, lastSignal = "/dev/fd", 31

// surviveReservedSignals has nothing to do: macOS has no real-time signals.
func surviveReservedSignals() {}
