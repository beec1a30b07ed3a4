package catalog

import "strings"

// IsFragileStore reports whether a file belongs to an embedded database that a sudden end can damage. SQLite
// recovers by itself, and a browser's stores are only caches of its profile.
func IsFragileStore(path string) bool {
	path = strings.TrimSuffix(path, " (deleted)")
	if inBrowserProfile(path) {
		return false
	}
	name := base(path)
	stem, extension, _ := strings.Cut(name, ".")
	switch {
	case among(name, "pg_control", "PG_VERSION", "postmaster.pid", "data.mdb", "lock.mdb", "LOCK", "WiredTiger.lock"), strings.HasPrefix(name, "MANIFEST-0"):
		return true
	case isNumber(stem) && len(stem) >= 6 && among(extension, "log", "ldb", "sst", "vlog"):
		return stem[0] == '0' // LevelDB pads its numbers, which tells them from logs named after a date
	case isNumber(name) && (base(parent(path)) == "global" || isNumber(base(parent(path))) && base(parent(parent(path))) == "base"):
		return true // a table of PGLite, which lays its files out as PostgreSQL does
	}
	return anyPart(strings.HasSuffix, name, ".duckdb", ".ddb", ".db.wal", ".duckdb.wal", ".mdb", ".lmdb", ".mdbx", ".redb", ".kuzu", ".mv.db", ".realm") ||
		anyPart(strings.Contains, path, "/pg_wal/", "/pg_xact/", ".pglite/", "/pglite-data/", ".lance/")
}

// IsLog reports whether a file is named as logs are.
func IsLog(path string) bool {
	name := strings.ToLower(base(path))
	isNamed := strings.HasSuffix(name, ".log") || strings.Contains(name, ".log.") || among(base(parent(path)), "log", "logs", "Logs")
	return isNamed && !IsFragileStore(path)
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func inBrowserProfile(path string) bool {
	if anyPart(strings.Contains, path, "/Default/", "/Profile ", "/System Profile/", "/Guest Profile/", "/Local Storage/", "/Session Storage/", "/IndexedDB/", "/shared_proto_db/", "/security_state/") {
		return true
	}
	for folder := parent(path); TemporaryRoot(folder) != ""; folder = parent(folder) {
		if isNamedByDriver(folder) {
			return true
		}
	}
	return false
}

// IsDisplaySocket reports whether a Unix socket's address is that of an X11 or Wayland display. Abstract addresses
// begin with @.
func IsDisplaySocket(path string) bool {
	if number, ok := strings.CutPrefix(base(path), "wayland-"); ok {
		return isNumber(number)
	}
	number, ok := strings.CutPrefix(base(path), "X")
	return ok && isNumber(strings.TrimSuffix(number, "_")) && base(parent(path)) == ".X11-unix"
}
