package catalog

import "strings"

// form is how a command line refers to what it runs.
type form uint8

const (
	executable form = iota
	script          // a file given to an interpreter
	module          // a package, Python module or Java class
	task            // an entry of the project's own, as in `npm run dev`
	inline          // code on the command line, or none at all
)

// target is the program at the end of a chain of interpreters and launchers.
type target struct {
	path    string
	args    []string
	form    form
	wrapper bool
	watched bool // its interpreter restarts it when files change
}

// packageName drops the version or extras from a package as it is given to npx or uvx.
func packageName(spec string) string {
	if end := strings.IndexAny(spec[min(1, len(spec)):], "@=<>[#"); end >= 0 {
		return spec[:end+1]
	}
	return spec
}

// npmPackage is the installed package that a file belongs to, or "".
func npmPackage(path string) string {
	const modules = "node_modules/"
	at := strings.LastIndex(path, modules)
	if at < 0 {
		return ""
	}
	inside := strings.TrimPrefix(path[at+len(modules):], ".bin/../") // as pnpm's shims spell it
	name, rest, _ := strings.Cut(inside, "/")
	switch {
	case name == ".bin":
		return ""
	case strings.HasPrefix(name, "@") && rest != "":
		scoped, _, _ := strings.Cut(rest, "/")
		return inside[:len(name)+1+len(scoped)]
	}
	return name
}

// name is what the user would call the target.
func (t target) name() string {
	switch t.form {
	case task:
		launcher, rest, _ := strings.Cut(t.path, " ")
		return strings.TrimSuffix(withoutExtension(launcher), "-cli") + " " + rest
	case module:
		if strings.Contains(t.path, ":") {
			return base(packageName(base(t.path)))
		}
		return packageName(t.path)
	}
	file := strings.TrimSuffix(strings.TrimSuffix(base(strings.TrimRight(t.path, "/")), ":"), ".exe")
	if owner := t.owner(); owner != "" && (npmPackage(t.path) != "" || conventionalKind(normal(owner)) != Unlisted) {
		return owner
	}
	return file
}

// owner is the package or folder that gives its name to a file such as dist/index.js.
func (t target) owner() string {
	if t.form != script && t.form != executable || !isGeneric(withoutExtension(base(t.path))) {
		return ""
	}
	if pkg := npmPackage(t.path); pkg != "" {
		return pkg
	}
	folder := parent(t.path)
	for among(base(folder), "dist", "build", "src", "lib", "bin", "out", "esm", "cjs") {
		folder = parent(folder)
	}
	return base(folder)
}

func isGeneric(stem string) bool {
	return among(stem, "index", "main", "__main__", "cli", "bin", "server", "stdio", "run", "start", "entry", "bundle", "proxy")
}

// isCalled reports whether the user's word for a program names the target.
func (t target) isCalled(program string) bool {
	if t.form == inline {
		return strings.EqualFold(program, base(t.path))
	}
	file := base(t.path)
	if anyPart(strings.EqualFold, program, t.path, file, withoutExtension(file), t.name(), t.owner()) {
		return true
	}
	return strings.Contains(program, "/") && strings.HasSuffix(t.path, "/"+strings.TrimPrefix(program, "~/"))
}
