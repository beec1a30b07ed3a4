package shield

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/proc"
)

// signaller makes a tool of a program that finds processes and signals them. It returns false for a doubt.
func signaller(play func(*shell, []string) (found, ok bool)) tool {
	return func(s *shell, words []text) status {
		args, allKnown := values(words)
		if s.machine == nil {
			s.needsMachine = s.needsMachine || (allKnown || unknownFrom(words...).foundBy != "") && !onlyProbes(args)
			return either
		}
		if !allKnown || !s.spend(searchCost) {
			return either
		}
		if found, ok := play(s, args); ok {
			return statusOf(found)
		}
		return either
	}
}

// searchCost is what one search of the processes counts as, in steps.
const searchCost = 20

// finder makes a tool of a program that lists processes. It returns false for a doubt.
func finder(name string, play func(*shell, []string) (printed string, found, ok bool)) tool {
	return func(s *shell, words []text) status {
		args, allKnown := values(words)
		// What is looked up by a PID that was given is as good as given.
		result := unknownFrom(words...)
		if !namesOnlyPIDs(name, args) {
			result.foundBy = cmp.Or(result.foundBy, name)
		}
		if s.machine != nil && allKnown && s.spend(searchCost) {
			if printed, found, ok := play(s, args); ok {
				s.out.write(text{value: printed, foundBy: result.foundBy, unordered: name == "ps" && isSortedPS(args, s.Mac)})
				return statusOf(found)
			}
		}
		s.out.write(result)
		return s.unknownStatus(words...)
	}
}

// namesOnlyPIDs recognises `pgrep -P PID` and `ps -p PID`. The children of PID 1 are everybody's.
func namesOnlyPIDs(tool string, args []string) bool {
	if tool == "ps" {
		request, ok := readPS(args, false)
		return ok && request.onlyByPID()
	}
	o, ok := grammar{short: "P:g:s:", long: "parent=P pgroup=g session=s"}.read(args)
	return tool == "pgrep" && ok && o.has("Pgs") && len(o.operands) == 0 && !slices.Contains(o.list('P'), "1")
}

// isSignal reports whether name is a signal's number or name.
func isSignal(name string) bool {
	const names = "HUP INT QUIT ILL TRAP ABRT IOT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ " +
		"VTALRM PROF WINCH IO PWR SYS INFO"
	number, err := strconv.ParseUint(name, 10, 8)
	return err == nil && number <= 64 || slices.Contains(strings.Fields(names), strings.TrimPrefix(strings.ToUpper(name), "SIG"))
}

// withoutSignal removes the first argument such as -9 or -KILL among the first few.
func withoutSignal(args []string, among int) []string {
	for i, arg := range args[:min(among, len(args))] {
		// In lower case, -io and the like are flags.
		if name, isFlag := strings.CutPrefix(arg, "-"); isFlag && isSignal(name) && name != "io" {
			return slices.Delete(slices.Clone(args), i, i+1)
		}
	}
	return args
}

// onlyProbes reports whether the arguments ask for signal 0, which only tests that a process is there.
func onlyProbes(args []string) bool {
	for i, arg := range args {
		if slices.Contains([]string{"-0", "-s0", "--signal=0"}, arg) || arg == "0" && i > 0 && (args[i-1] == "--signal" || args[i-1] == "-s") {
			return true
		}
	}
	return false
}

func (s *shell) kill(words []text) status {
	signal := known("TERM")
	switch {
	case len(words) == 0:
		return failed
	case slices.Contains([]string{"-s", "-n", "--signal"}, words[0].value) && len(words) > 1:
		signal, words = words[1], words[2:]
	case words[0].value != "--" && strings.HasPrefix(words[0].value, "-"):
		signal, words = known(strings.TrimPrefix(words[0].value[1:], "-signal=")), words[1:]
	case words[0].unknown && words[0].foundBy == "":
		return either // it may be -0
	}
	if !isSignal(signal.value) {
		return either
	}
	st := succeeded
	for _, word := range words {
		pid, err := strconv.Atoi(strings.TrimSpace(word.value))
		kind := "kill fed by " + cmp.Or(word.foundBy, s.scriptFoundBy)
		switch {
		case err == nil && (pid == 0 || pid == -1):
			kind = "kill " + strconv.Itoa(pid)
		case word.foundBy == "" && s.scriptFoundBy == "":
			st = either
			continue
		}
		switch {
		case signal.value == "0":
		case s.machine == nil:
			s.needsMachine = true
		case err == nil:
			s.signal(kind, s.named(pid))
		}
	}
	if s.machine == nil {
		return either
	}
	return st
}

// named returns the processes that an operand of kill stands for.
func (s *shell) named(pid int) []*proc.Process {
	if p := s.machine.Snapshot.ByPID(pid); p != nil {
		return []*proc.Process{p}
	}
	if pid > 0 || !s.spend(searchCost) {
		return nil
	}
	return s.where(func(p *proc.Process) bool {
		return pid == -1 || pid < 0 && p.Group == -pid || pid == 0 && s.machine.SharesGroup && p.Group == s.machine.Agent.Group
	})
}

// where returns the processes that pass a test, in the order of their PIDs, as every tool lists them.
func (s *shell) where(test func(*proc.Process) bool) (found []*proc.Process) {
	for _, p := range s.machine.Snapshot.Processes {
		if !s.lookers[p] && test(p) {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b *proc.Process) int { return a.PID - b.PID })
	return found
}

func pidsOf(processes []*proc.Process) []string {
	pids := make([]string, len(processes))
	for i, p := range processes {
		pids[i] = strconv.Itoa(p.PID)
	}
	return pids
}
