package main

import (
	"os"
	"path/filepath"
	"time"

	"github.com/godbus/dbus/v5"
)

const busVariable = "DBUS_SESSION_BUS_ADDRESS"

// stayOnBus calls attach with a connection to the session bus, whenever there is a new one. It returns after
// the first try, or after a second if the bus does not answer.
func stayOnBus(connect func() (*dbus.Conn, error), attach func(*dbus.Conn)) {
	const soonest, latest = 250 * time.Millisecond, 10 * time.Second
	tried := make(chan struct{}, 1)
	go func() {
		for wait := soonest; ; wait = min(2*wait, latest) {
			conn := ifThereIsABus(connect)
			if conn != nil {
				attach(conn)
			}
			select {
			case tried <- struct{}{}:
			default:
			}
			if conn != nil {
				<-conn.Context().Done()
				wait = soonest
			}
			time.Sleep(wait)
		}
	}()
	select {
	case <-tried:
	case <-time.After(time.Second):
	}
}

// ifThereIsABus connects, or returns nil. The library would launch one if the variable named none, so it is only
// asked once the variable does.
func ifThereIsABus(connect func() (*dbus.Conn, error)) *dbus.Conn {
	if address := os.Getenv(busVariable); address == "" || address == "autolaunch:" {
		folder := os.Getenv("XDG_RUNTIME_DIR")
		socket := filepath.Join(folder, "bus")
		if _, err := os.Stat(socket); !filepath.IsAbs(folder) || err != nil {
			return nil
		}
		if os.Setenv(busVariable, "unix:path="+dbus.EscapeBusAddressValue(socket)) != nil {
			return nil
		}
	}
	conn, err := connect()
	if err != nil {
		return nil
	}
	return conn
}
