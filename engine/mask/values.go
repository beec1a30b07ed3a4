package mask

import "strings"

// assigned finds the value in NAME=value, "name": "value" and Name: value, if the name is that of a secret.
func assigned(text string, at, end int) span {
	sign := skip(text, skip(text, end, `\"'`), " ")
	if sign == len(text) || text[sign] != '=' && text[sign] != ':' {
		return span{}
	}
	name := text[at:end]
	inQuery := at > 0 && (text[at-1] == '?' || text[at-1] == '&')
	if !isSecretName(name) && (!inQuery || !isSecretParameter(name)) {
		return span{}
	}
	from := sign + 1
	if text[sign] == ':' || sign > end {
		from = skip(text, from, " ")
	}
	if from == len(text) || isQuote(text[from]) || text[from] == '\\' {
		return value(text, from)
	}
	switch {
	case inQuery:
		return span{from, until(text, from, " \t\n&'\"")}
	case at > 0 && isQuote(text[at-1]) && sign == end:
		return span{from, until(text, from, text[at-1:at])}
	case text[sign] == ':' && isHeader(name):
		return span{from, headerEnd(text, from)}
	}
	secret := value(text, from)
	if isScheme(text[secret.from:secret.to]) {
		secret.to = value(text, skip(text, secret.to, " ")).to
	}
	return secret
}

// value is the shell word or JSON string that starts at from, less the quotes around it.
func value(text string, from int) span {
	if open := skip(text, from, `\`); open < len(text) && isQuote(text[open]) {
		// A quote inside a quoted script is written '\'' or '"'"'.
		for _, quote := range []string{`'\''`, `'"'"'`, text[from : open+1]} {
			if strings.HasPrefix(text[from:], quote) {
				return quoted(text, from+len(quote), quote)
			}
		}
	}
	to := from
	for to < len(text) && text[to] != ' ' && text[to] != '\t' && text[to] != '\n' {
		switch {
		case text[to] == '\\':
			to++
		case isQuote(text[to]) && to+1 < len(text) && isWordByte(text[to+1]):
			to += strings.IndexByte(text[to+1:], text[to]) + 1
		}
		to++
	}
	to = min(to, len(text))
	return span{from, from + len(strings.TrimRight(text[from:to], `'";`))}
}

func quoted(text string, from int, quote string) span {
	for to := from; to < len(text); to++ {
		if strings.HasPrefix(text[to:], quote) {
			return span{from, to}
		}
		if text[to] == '\\' {
			to++
		}
	}
	return span{from, len(text)}
}

// headerEnd is where an unquoted header, which may hold spaces, gives way to the next flag or line.
func headerEnd(text string, from int) int {
	to := until(text, from, "\n")
	if flag := strings.Index(text[from:to], " -"); flag >= 0 {
		return from + flag
	}
	return to
}

// userInfo is what precedes the host of a URL. People leave / and @ unescaped in passwords.
func userInfo(text string, from int) span {
	url := text[from:until(text, from, " \t\n")]
	authority := url[:until(url, 0, "/?")]
	if _, port, ok := strings.Cut(authority, ":"); ok && !strings.ContainsAny(authority, "@[") && skip(port, 0, digits) < len(port) {
		authority = url
	}
	if at := strings.LastIndexByte(authority, '@'); at > 0 && authority[:at] != "git" {
		return span{from, from + at}
	}
	return span{}
}

func privateKey(text string, from int) span {
	if !strings.Contains(text[from:min(from+40, len(text))], "PRIVATE KEY") {
		return span{}
	}
	if length := strings.Index(text[from:], "-----END"); length >= 0 {
		return span{from, from + length}
	}
	return span{from, len(text)}
}

const digits = "0123456789"

func isQuote(b byte) bool { return b == '"' || b == '\'' }

func isWordByte(b byte) bool { return classOf(b) != other || b == '_' || b == '-' || b == '.' }

func wordEnd(text string, at int) int {
	for at < len(text) && isWordByte(text[at]) {
		at++
	}
	return at
}

// skip returns the first position from at on that holds none of set.
func skip(text string, at int, set string) int {
	for at < len(text) && strings.IndexByte(set, text[at]) >= 0 {
		at++
	}
	return at
}

// until returns the first position from at on that holds one of set, or the end.
func until(text string, at int, set string) int {
	if length := strings.IndexAny(text[at:], set); length >= 0 {
		return at + length
	}
	return len(text)
}
