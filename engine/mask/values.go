package mask

import "strings"

// nextWord is the argument, shell word or element of a list that follows text[:end]. It is empty if that is a flag.
func nextWord(text string, end int) span {
	from := skip(text, end, " \t")
	closed := skip(text, end, `\"'`)
	switch {
	case end >= len(text):
		return span{}
	case text[end] == boundary[0]:
		from = end + 1
	case closed > end && strings.HasPrefix(text[closed:], ","):
		from = skip(text, closed+1, " \n")
	case closed > end && strings.HasPrefix(text[closed:], " "):
		from = skip(text, closed, " ")
	case from == end:
		return span{}
	}
	next := value(text, from)
	if text[end] == boundary[0] {
		next = span{from, until(text, from, boundary)}
	}
	word := text[next.from:next.to]
	if word == "" || strings.HasPrefix(word, "--") || word[0] == '-' && len(word) <= 2 || next.from == from && strings.IndexByte("|&<>;", word[0]) >= 0 && len(word) <= 2 {
		return span{}
	}
	return withScheme(text, next)
}

// withScheme extends a value that is only "Bearer" or the like to the word after it, if there is one.
func withScheme(text string, secret span) span {
	if !isScheme(text[secret.from:secret.to]) || secret.to == len(text) || !isBlank(text[secret.to]) {
		return secret
	}
	if next := value(text, secret.to+1); next.to > next.from && text[next.from] != '-' {
		secret.to = next.to
	}
	return secret
}

// value is the shell word, or the JSON string, list or object, that starts at from, less the quotes around it.
func value(text string, from int) span {
	if open := skip(text, from, `\`); open < len(text) && isQuote(text[open]) {
		// A quote inside a quoted script is written '\'' or '"'"'.
		for _, quote := range [...]string{`'\''`, `'"'"'`, text[from : open+1]} {
			if strings.HasPrefix(text[from:], quote) {
				return quoted(text, from+len(quote), quote)
			}
		}
	}
	to := from
	if from < len(text) && (text[from] == '[' || text[from] == '{') {
		const toClosing = ']' - '['
		to = until(text, from, string(rune(text[from]+toClosing))+boundary)
		if to+1 >= len(text) || endsWord[text[to+1]] || text[to] == boundary[0] {
			return span{from + 1, to}
		}
	}
	for to < len(text) && !isBlank(text[to]) {
		switch {
		case text[to] == '\\' && !strings.HasPrefix(text[to+1:], boundary):
			to++
		case isQuote(text[to]) && to+1 < len(text) && !endsWord[text[to+1]]:
			if closing := until(text, to+1, text[to:to+1]+boundary); closing < len(text) && text[closing] != boundary[0] {
				to = closing
			}
		}
		to++
	}
	to = min(to, len(text))
	// A sentence may end with a command in backquotes.
	return span{from, from + len(strings.TrimRight(strings.TrimSuffix(text[from:to], "`."), `'";`))}
}

func quoted(text string, from int, quote string) span {
	for to := from; to < len(text); to++ {
		if text[to] == boundary[0] || strings.HasPrefix(text[to:], quote) {
			return span{from, to}
		}
		if text[to] == '\\' && !strings.HasPrefix(text[to+1:], boundary) {
			to++
		}
	}
	return span{from, len(text)}
}

// phraseEnd is the end of the plain words that follow the first of a phrase, whose quotes a process's title has lost.
func phraseEnd(text string, to int) int {
	for to+1 < len(text) && isBlank(text[to]) && isLetter(text[to+1]) {
		if text[to] == boundary[0] && strings.Contains(text[strings.LastIndex(text[:to], boundary)+1:to], " ") {
			break // the phrase was one argument
		}
		end := wordEnd(text, to+1)
		if strings.HasPrefix(text[end:], "=") {
			break
		}
		to = end
	}
	return to
}

// headerEnd is where an unquoted header, which may hold spaces, gives way to the next flag, line or argument.
func headerEnd(text string, from int) int {
	to := until(text, from, "\n"+boundary)
	if flag := strings.Index(text[from:to], " -"); flag >= 0 {
		return from + flag
	}
	return withScheme(text, span{from, to}).to
}

// userInfo is what precedes the host of a URL. People leave / and @ unescaped in passwords.
func userInfo(text, scheme string, from int) span {
	const longest = 500
	url := text[from:until(text[:min(from+longest, len(text))], from, blanks)]
	isWeb := strings.Contains(scheme, "http") || strings.HasPrefix(scheme, "ws")
	authority := url[:until(url, 0, "/?")]
	_, port, hasColon := strings.Cut(authority, ":")
	// A web address such as localhost:3000/@vite/client has an @ and no password.
	if hasColon && !strings.ContainsAny(authority, "@[") && (!isWeb || !isShortNumber(strings.TrimRight(port, `"',;)`))) {
		authority = url
	}
	at := strings.LastIndexByte(authority, '@')
	if at <= 0 {
		return span{}
	}
	// On the web, a user with no password is a token, and to Redis and NATS it is the password.
	isSecretAlone := isWeb || strings.Contains(scheme, "redis") || strings.HasPrefix(scheme, "valkey") || scheme == "nats"
	user := authority[:at]
	if name, password, found := strings.Cut(user, ":"); found && isVariable(password) && isHarmless(name) || !found && (!isSecretAlone || isVariable(user)) {
		return span{}
	}
	return span{from, from + at}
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
