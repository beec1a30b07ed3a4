package mask

import "strings"

// isHarmless reports whether a word reads as names, numbers and versions, and not as a key or a password.
func isHarmless(word string) bool {
	if len(word) <= 5 || isShortHash(word) {
		return true
	}
	var all run
	for at := 0; at < len(word); {
		one := readRun(word, at)
		if !one.isHarmless() {
			return false
		}
		all.add(one)
		at += one.length + 1
	}
	// Punctuation breaks some keys into runs that are each too short to judge.
	isRandom := all.length >= 16 && all.oddities*5 >= all.length*2 || all.length >= 24 && all.upper*5 >= all.length && all.oddities*4 >= all.length
	hasPasswordSigns := all.digits > 0 && all.upper > 0 && all.lower > 0 && strings.ContainsAny(word[1:], "!#$%^*") && !strings.ContainsAny(word, "/.")
	return !isRandom && !hasPasswordSigns && !hasUUID(word)
}

// isHarmlessInPath allows for the hashes and short random names of caches and temporary folders.
func isHarmlessInPath(name string) bool {
	const shortestKey = 24
	for at := 0; at+shortestKey <= len(name); {
		one := readRun(name, at)
		if one.length >= shortestKey && one.upper > 0 && one.lower > 0 && one.isRandom() {
			return false
		}
		at += one.length + 1
	}
	return true
}

// run describes an unbroken stretch of letters and digits.
type run struct {
	length, lower, upper, digits int
	// innerNumbers counts the numbers that have letters on both sides.
	innerNumbers int
	// oddities counts what is common in random text and rare in names: an unusual pair of letters, or a piece of one
	// or two letters between changes of case and numbers.
	oddities int
	isHex    bool
}

func (r *run) add(other run) {
	r.length += other.length
	r.lower += other.lower
	r.upper += other.upper
	r.digits += other.digits
	r.oddities += other.oddities
}

func readRun(word string, from int) run {
	r := run{isHex: true}
	at, pieces, short := from, 0, 0
	for at < len(word) && (isLetter(word[at]) || isDigit(word[at])) {
		start := at
		if isDigit(word[at]) {
			for at < len(word) && isDigit(word[at]) {
				at++
			}
			r.digits += at - start
			if start > from && at < len(word) && isLetter(word[at]) {
				r.innerNumbers++
			}
			continue
		}
		for end := pieceEnd(word, at); at < end; at++ {
			r.countLetter(word[at])
			if at > start && usualPairs[word[at-1]|0x20-'a']&(1<<(word[at]|0x20-'a')) == 0 {
				r.oddities++
			}
		}
		pieces++
		if at-start < 3 {
			short++
		}
	}
	r.length = at - from
	if pieces > 1 {
		r.oddities += short
	}
	return r
}

func (r *run) countLetter(letter byte) {
	r.isHex = r.isHex && letter|0x20 <= 'f'
	if isUpper(letter) {
		r.upper++
	} else {
		r.lower++
	}
}

// pieceEnd is the end of one word of a name in camel case, such as XML, Http or Request.
func pieceEnd(word string, at int) int {
	end := at + 1
	if isUpper(word[at]) && (end == len(word) || !isLower(word[end])) {
		for end < len(word) && isUpper(word[end]) && (end+2 >= len(word) || !isLower(word[end+1]) || !isLower(word[end+2])) {
			end++
		}
		return end
	}
	for end < len(word) && isLower(word[end]) {
		end++
	}
	return end
}

func (r run) isRandom() bool { return r.oddities >= 4 && r.oddities*5 >= r.length }

func (r run) isHarmless() bool {
	letters, isMixed := r.lower+r.upper, r.lower > 0 && r.upper > 0
	switch {
	case r.length <= 5:
		return true
	case letters <= 2: // 5173, 1920x1080, 20270104T120000Z, 0x0000700001234000
		return r.length <= 14 || !r.isHex && r.length <= 18
	case r.digits == 0 && !isMixed: // setxkbmap
		return r.oddities < 5 || r.oddities*5 < r.length
	case r.isRandom():
		return false
	case r.digits == 0:
		// In random text, about half of the letters are capitals.
		return r.length < 12 || r.oddities < 2 || r.upper*3 < r.length || r.lower*4 < r.length
	case r.innerNumbers > 1: // utf8mb4a, 1h30m15s
		return !isMixed && r.length <= 8
	case r.digits >= 3: // sha256sum and ed25519, but not Summer2024
		return r.length <= 9 && (!isMixed || letters <= 4)
	case r.innerNumbers == 1: // base64url and oauth2Bearer, but not Passw0rd
		return r.length <= 7 || !isMixed && r.length < 16 || isMixed && r.oddities == 0
	}
	return !r.isHex || r.length <= 12 && r.oddities < 3 // python3, TestServerV2
}

// isShortHash recognises an abbreviated commit, a container's ID and an address in memory.
func isShortHash(word string) bool {
	hex := strings.TrimPrefix(word, "0x")
	return (len(hex) <= 12 || len(hex) <= 16 && hex != word) && skip(hex, 0, hexDigits) == len(hex)
}

const uuidLength = 36

func hasUUID(text string) bool {
	for at := 0; at+uuidLength <= len(text); at++ {
		if id := text[at:]; id[8] == '-' && id[13] == '-' && id[18] == '-' && id[23] == '-' && skip(id, 0, hexDigits+"ABCDEF-") >= uuidLength {
			return true
		}
	}
	return false
}

// isPodName recognises the name that Kubernetes makes from a deployment's, such as api-7d9f8b6c5d-x2x9z.
func isPodName(word string) bool {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	name := strings.TrimRight(word, alphabet)
	if len(word)-len(name) != 5 || !strings.HasSuffix(name, "-") {
		return false
	}
	name = name[:len(name)-1]
	if owner := strings.TrimRight(name, alphabet); strings.HasSuffix(owner, "-") && len(name)-len(owner) <= 10 {
		name = owner
	}
	return name == strings.ToLower(name) && isHarmless(name)
}

// isHostName tells example.com and 10.0.0.1 from a folder, unless that is named like one.
func isHostName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 || name[0] == '.' || name[0] == '-' {
		return name == "localhost"
	}
	ending := name[dot+1:]
	isAddress := strings.Count(name, ".") == 3 && skip(name, 0, digits+".") == len(name)
	return isAddress || len(ending) >= 2 && ending != "js" && skip(ending, 0, smallLetters) == len(ending) && name == strings.ToLower(name)
}

// isPlainName reports whether a word is harmless and spelled like an ordinary file's name.
func isPlainName(word string) bool {
	return word != "" && !strings.ContainsAny(word, "+@") && readRun(word, 0).oddities < 2 && (word[1:] == strings.ToLower(word[1:]) || word == strings.ToUpper(word)) && isHarmless(word)
}

// isFilePath tells a file's path from base64 and the path of a URL, which have slashes too. It starts from a usual
// place, goes through a hidden folder, or is a plain folder and a file with an extension.
func isFilePath(word string) bool {
	first, rest, found := strings.Cut(word[flagLength(word):], "/")
	switch {
	case !found:
		return false
	case first == "." || first == ".." || first == "target" || first == "build" || first == "dist" || strings.HasPrefix(first, "~") || isVariable(first):
		return true
	case first == "":
		first, _, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		if isUsualRoot(first) {
			return true
		}
	}
	extension := rest[strings.LastIndexByte(rest, '.')+1:]
	hasExtension := len(extension) < len(rest) && len(extension) <= 5 && strings.Count(word, "/") > strings.Count(word[:1], "/")
	return (hasExtension || first != "" && first[0] == '.' || strings.Contains(word, "/.") || strings.Contains(word, "node_modules/") ||
		strings.Contains(word, "/bin/")) &&
		isPlainName(first)
}

func isUsualRoot(folder string) bool {
	switch folder {
	case "home", "Users", "root", "tmp", "var", "private", "usr", "opt", "etc", "run", "dev", "proc", "mnt", "media", "srv", "nix", "gnu", "snap",
		"Applications", "Library", "System", "Volumes", "app", "data", "work", "workspace", "workspaces", "builds":
		return true
	}
	return false
}

// isVariable recognises $NAME, which says where a value is and is not the value.
func isVariable(word string) bool {
	name := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(word, "$"), "{"), "}")
	return len(word) > 1 && word[0] == '$' && name == strings.ToUpper(name) && !strings.ContainsAny(name, ":-$!") && isHarmless(name)
}

// usualPairs has, for each letter, a bit for each letter that often follows it in English and in programs.
var usualPairs = func() (pairs [26]uint32) {
	for first, followers := range strings.Fields(`bcdfgiklmnprstuvwxy aeilorstuy acehiklmoprstuy abdeilnorsuvy abcdefghilmnopqrstuvwxy
		aefilorstuy aeghilnorsu aeiortu abcdefglmnoprstvxz aeosu aeins acdefilopstuvy abdeilmopstuy acdefgiklmnopstuvy abcdefgijklmnoprstuvwx
		acdehilmoprstuy lu abcdefgiklmnoprstuvwy acdefhiklmnopqstuvwy acdefhilmnoprstuwy abcdefgilmnoprst aeio aehinors aceipt eimnpst aei`) {
		for _, second := range followers {
			pairs[first] |= 1 << (second - 'a')
		}
	}
	return pairs
}()
