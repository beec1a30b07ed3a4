//go:build (darwin && cgo) || gnustep

package mac

import (
	"errors"
	"log"
	"unsafe"

	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/control"
	"agentreaper/app/live"
)

// The values of SMAppServiceStatus in which the app is registered.
const serviceEnabled, serviceRequiresApproval = 1, 2

// loginItem is the app's Login Item, and the LaunchAgent that stands in when the system refuses one.
type loginItem struct {
	service objc.Object
	agent   live.LoginItem
}

// NewLoginItem returns the app's Login Item, or agent where there can be none.
func NewLoginItem(agent live.LoginItem) live.LoginItem {
	chosen := agent
	objc.WithAutoreleasePool(func() {
		if inBundle() && loginItems.available() {
			chosen = loginItem{service: obtain(mainAppService).Retain(), agent: agent}
		}
	})
	return chosen
}

// State asks the system every time, since the user can change it in System Settings.
func (l loginItem) State() (control.LoginItem, error) {
	status := l.status()
	if status == serviceEnabled {
		return control.LoginOn, nil
	}
	state, err := l.agent.State()
	if state != control.LoginOn && status == serviceRequiresApproval {
		return control.LoginNeedsApproval, err
	}
	return state, err
}

// Set leaves at most one of the two switched on, or a login would launch the app twice and so open its preview.
func (l loginItem) Set(on bool) error {
	if !on {
		var err error
		if l.registered() {
			err = l.change(unregister)
		}
		return errors.Join(err, l.agent.Set(false))
	}
	var refusal error
	if !l.registered() {
		refusal = l.change(register)
	}
	switch l.status() {
	case serviceEnabled:
	case serviceRequiresApproval:
		// The user has switched it off there, and a LaunchAgent would go behind their back.
		onMainThread(func() { tell(openLoginItems.class(), openLoginItems) })
	default:
		log.Printf("using a LaunchAgent, as the system gave no Login Item: %v", refusal)
		if err := l.agent.Set(true); err != nil {
			return errors.Join(refusal, err)
		}
		return nil
	}
	return l.agent.Set(false)
}

func (l loginItem) status() (status int) {
	objc.WithAutoreleasePool(func() { status = ask[int](l.service, serviceStatus) })
	return status
}

func (l loginItem) registered() bool {
	status := l.status()
	return status == serviceEnabled || status == serviceRequiresApproval
}

func (l loginItem) change(how message) (err error) {
	objc.WithAutoreleasePool(func() {
		var failure objc.Object
		if !succeeds(l.service, how, unsafe.Pointer(&failure)) {
			err = errorOf(failure)
		}
	})
	return err
}
