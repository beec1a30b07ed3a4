package stop

import (
	"errors"
	"slices"
	"syscall"
	"testing"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/scan/xnu/xnutest"
)

// tokenRig is a constructed Mac with one target. It only records signals.
type tokenRig struct {
	tokenSender
	target   *xnutest.Process
	id       proc.ID
	meantime func() // runs between the check of identity and the signal
	reached  []string
}

func newTokenRig() *tokenRig {
	mac := xnutest.New(501)
	r := &tokenRig{target: mac.Job("/bin/sleep"), meantime: func() {}}
	r.id, r.identify = r.target.ID(), mac.Reader().Identify
	r.byToken = func(token auditToken, _ syscall.Signal) error {
		r.meantime()
		if _, version, err := r.identify(int(token[5])); err != nil || version != token[7] {
			return syscall.ESRCH
		}
		r.reached = append(r.reached, "token")
		return nil
	}
	r.byPID = func(int, syscall.Signal) error {
		r.reached = append(r.reached, "PID")
		return nil
	}
	return r
}

func TestSignalByToken(t *testing.T) {
	reuse := func(r *tokenRig) { r.target.Reuse() }
	for name, c := range map[string]struct {
		arrange func(*tokenRig)
		reached []string
		err     error
	}{
		"alive":                {func(*tokenRig) {}, []string{"token"}, nil},
		"ended":                {func(r *tokenRig) { r.target.Exit() }, nil, scan.ErrGone},
		"ends meanwhile":       {func(r *tokenRig) { r.meantime = r.target.Exit }, nil, scan.ErrGone},
		"PID reused":           {reuse, nil, scan.ErrGone},
		"PID reused meanwhile": {func(r *tokenRig) { r.meantime = func() { reuse(r) } }, nil, scan.ErrGone},
		"not permitted": {func(r *tokenRig) {
			r.byToken = func(auditToken, syscall.Signal) error { return syscall.EPERM }
		}, nil, syscall.EPERM},
		"PID 0": {func(r *tokenRig) { r.id.PID, r.byToken = 0, nil }, nil, scan.ErrGone},
		"calls exec meanwhile": {func(r *tokenRig) {
			r.meantime = func() { r.target.Exec("/bin/next"); r.meantime = func() {} }
		}, []string{"token"}, nil},
		"token refused": {func(r *tokenRig) {
			r.byToken = func(auditToken, syscall.Signal) error { return syscall.ESRCH }
		}, nil, scan.ErrGone},
		"no tokens":             {func(r *tokenRig) { r.byToken = nil }, []string{"PID"}, nil},
		"no tokens, PID reused": {func(r *tokenRig) { r.byToken = nil; reuse(r) }, nil, scan.ErrGone},
	} {
		r := newTokenRig()
		c.arrange(r)
		if err := r.signal(r.id, syscall.SIGTERM); !errors.Is(err, c.err) || !slices.Equal(r.reached, c.reached) {
			t.Errorf("%s: got %v by %v, want %v by %v", name, err, r.reached, c.err, c.reached)
		}
	}
}

func TestEndlessExecIsNotTakenForAnEnd(t *testing.T) {
	r := newTokenRig()
	r.meantime = func() { r.target.Exec("/bin/again") }
	if err := r.signal(r.id, syscall.SIGKILL); err == nil || errors.Is(err, scan.ErrGone) || r.reached != nil {
		t.Errorf("got %v by %v", err, r.reached)
	}
}
