package proc

// Counters are the kernel's running totals of what a process has done. Only their changes mean anything, and one that
// the system does not keep stays at zero.
type Counters struct {
	// Written is the bytes given to write calls, and WriteCalls the number of those calls. Only Linux counts them. They
	// include /dev/null and the calls with which a runtime wakes its own threads.
	Written, WriteCalls uint64
	// Stored is the bytes written to files on a disk.
	Stored uint64
	// Collected changes whenever the process has waited for a child, which shows children that came and went.
	Collected uint64
	// SystemCalls is counted only on macOS, where nothing else shows that a connection has been quiet.
	SystemCalls uint64
	// Ran is the nanoseconds for which it has run. Only Linux counts them, and there nothing else shows a brief waking.
	Ran uint64
}

// Window says whether a process has a window. Linux leaves it at NoWindow, because there a descriptor shows it.
type Window uint8

// What is known of a process's windows.
const (
	NoWindow Window = iota
	HasWindow
	WindowUnknown // the list of windows could not be had, as over ssh
)

// Signs is a set of the signs of work or use that a verdict can do without, by offering what it would have reaped.
type Signs uint8

// The signs.
const (
	FileWrites      Signs = 1 << iota // Counters.Written or Counters.Stored
	Traffic                           // Descriptor.Moved or Counters.SystemCalls
	BriefChildren                     // Counters.Collected
	DepartedClients                   // Descriptor.BriefClients, for clients that have left
	Services                          // Launch, for a process that the service manager started
)
