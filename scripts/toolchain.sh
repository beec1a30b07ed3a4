# shellcheck shell=bash
# What the darwin-check and gnustep toolchains share.

# cached NAME MAKER FILE...: prints a cache folder named after the contents of the files, which MAKER fills the first time.
#
# Go's build cache knows a C compiler only by its path. A path that follows the contents lets every checkout share one
# build of darwinkit, which takes minutes, and makes an edit to a wrapper or a header take effect.
cached() {
	local name=$1 maker=$2 folder draft
	shift 2
	folder=${XDG_CACHE_HOME:-$HOME/.cache}/agent-reaper/$name-$(cat "$@" | sha256sum | cut -c 1-12)
	if [[ ! -d $folder ]]; then
		mkdir -p "${folder%/*}"
		draft=$(mktemp -d "$folder.XXXXXX")
		chmod 755 "$draft"
		"$maker" "$draft" >&2
		mv -T "$draft" "$folder" 2>/dev/null || rm -r "$draft" # another run finished first
	fi
	echo "$folder"
}

# darwinkit_source prints the folder that holds darwinkit's source.
darwinkit_source() {
	go mod download github.com/progrium/darwinkit
	go list -m -f '{{.Dir}}' github.com/progrium/darwinkit
}

# run_with_cc COMPILER COMMAND...: runs a command with cgo on, that C compiler, and the flag that darwinkit needs.
run_with_cc() {
	local flags
	flags="$(go env GOFLAGS) $(<"${BASH_SOURCE[0]%/*}/darwinkit-flag")"
	CC="'$1'" CGO_ENABLED=1 GOFLAGS=$flags exec "${@:2}"
}
