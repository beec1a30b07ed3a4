package catalog

import "strings"

// systemFolders hold the services and apps of macOS. The shells and interpreters in /bin and /usr/bin are left out,
// since those run whatever they are given.
var systemFolders = []string{
	"/System/Library/", "/System/Applications/", "/System/Cryptexes/", "/System/Volumes/Preboot/", "/System/iOSSupport/",
	"/Library/Apple/", "/usr/libexec/", "/usr/sbin/", "/sbin/",
}

// IsSystemService reports whether a program's file is where only the system installs its services and apps.
func IsSystemService(exe string) bool {
	return anyPart(strings.HasPrefix, exe, systemFolders...)
}
