package xnu

// Window is one entry of the window server's list.
type Window struct{ Owner, Layer int }

// dockLayer is kCGDockWindowLevel. Documents, panels and dialogs lie from layer 0 up to it. From it on come menus and
// the items of the menu bar, and below 0 the desktop.
const dockLayer = 20

// WindowOwners returns the PIDs that have an ordinary window. One that is off the screen counts, since it may be
// minimised or on another desktop.
func (r *Reader) WindowOwners() (map[int]bool, error) {
	windows, err := r.kernel.WindowList()
	owners := map[int]bool{}
	for _, window := range windows {
		if window.Layer >= 0 && window.Layer < dockLayer {
			owners[window.Owner] = true
		}
	}
	return owners, err
}
