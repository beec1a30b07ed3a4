package xnu

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// From CGWindow.h, CFString.h and CFNumber.h.
const excludeDesktopElements, encodingUTF8, numberInt64 = 1 << 4, 0x08000100, 4

// coreGraphics holds the functions that list windows, and the keys of the two values that are read of each.
type coreGraphics struct {
	copyList, count, item, value, number, release uintptr
	ownerKey, layerKey                            uintptr
}

// graphics is loaded on first use, because most commands never need it.
var graphics = sync.OnceValues(func() (*coreGraphics, error) {
	var failures error
	find := func(framework, name string) (address uintptr) {
		handle, err := purego.Dlopen("/System/Library/Frameworks/"+framework+".framework/"+framework, purego.RTLD_LAZY|purego.RTLD_LOCAL)
		if err == nil {
			address, err = purego.Dlsym(handle, name)
		}
		failures = errors.Join(failures, err)
		return address
	}
	const foundation = "CoreFoundation"
	g := &coreGraphics{
		copyList: find("CoreGraphics", "CGWindowListCopyWindowInfo"), release: find(foundation, "CFRelease"),
		count: find(foundation, "CFArrayGetCount"), item: find(foundation, "CFArrayGetValueAtIndex"),
		value: find(foundation, "CFDictionaryGetValue"), number: find(foundation, "CFNumberGetValue"),
	}
	newString := find(foundation, "CFStringCreateWithCString")
	if failures != nil {
		return nil, fmt.Errorf("load CoreGraphics: %w", failures)
	}
	// Each key is a string that spells its own name.
	g.ownerKey, _, _ = purego.SyscallN(newString, 0, uintptr(start([]byte("kCGWindowOwnerPID\x00"))), encodingUTF8)
	g.layerKey, _, _ = purego.SyscallN(newString, 0, uintptr(start([]byte("kCGWindowLayer\x00"))), encodingUTF8)
	return g, nil
})

func (*libSystem) WindowList() ([]Window, error) {
	g, err := graphics()
	if err != nil {
		return nil, err
	}
	list, _, _ := purego.SyscallN(g.copyList, excludeDesktopElements, 0)
	if list == 0 {
		return nil, errors.New("there is no window server to ask")
	}
	defer purego.SyscallN(g.release, list)
	// A graphical session always has some, such as the menu bar.
	count, _, _ := purego.SyscallN(g.count, list)
	if count == 0 {
		return nil, errors.New("the window server lists nothing")
	}
	windows := make([]Window, count)
	for i := range windows {
		entry, _, _ := purego.SyscallN(g.item, list, uintptr(i))
		owner, hasOwner := g.integer(entry, g.ownerKey)
		layer, hasLayer := g.integer(entry, g.layerKey)
		if !hasOwner || !hasLayer {
			return nil, errors.New("a window is listed without its owner or its layer")
		}
		windows[i] = Window{owner, layer}
	}
	return windows, nil
}

func (g *coreGraphics) integer(entry, key uintptr) (int, bool) {
	number, _, _ := purego.SyscallN(g.value, entry, key)
	if number == 0 {
		return 0, false
	}
	var value int64
	converted, _, _ := purego.SyscallN(g.number, number, numberInt64, uintptr(unsafe.Pointer(&value)))
	return int(value), uint8(converted) != 0
}
