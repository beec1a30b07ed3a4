//go:build (darwin && cgo) || gnustep

package mac

// #cgo darwin LDFLAGS: -framework UserNotifications -framework ServiceManagement
import "C"

import (
	"log"
	"strings"

	"github.com/progrium/darwinkit/objc"
)

// feature is a part of the app that is switched off if the system lacks one of its messages.
type feature string

const (
	notifications feature = "notifications with buttons"
	loginItems    feature = "the Login Item"
	reopening     feature = "opening the preview by launching the app again"
	accessibility feature = "accessibility labels"
	preview       feature = "the preview window"
)

// message is a selector that is written by hand. No compiler checks one, and sending an unknown one ends the program.
type message int

const (
	currentCenter message = iota
	setCenterDelegate
	setCategories
	requestAuthorization
	getSettings
	addRequest
	removeDelivered
	authorizationStatus
	newAction
	newCategory
	newRequest
	requestIdentifier
	newContent
	setTitle
	setBody
	setCategory
	setInterruptionLevel
	setSound
	defaultSound
	responseAction
	responseNotification
	notificationRequest

	mainAppService
	serviceStatus
	register
	unregister
	openLoginItems

	setEventHandler
	eventParameter
	booleanValue
	sharedEventManager
	sharedWorkspace
	workspaceCenter
	addObserver
	setAccessibilityLabel
	restoreFrame
	autosaveFrame
	makeFirstResponder
	setDataCell
	controlCell
	setLineBreakMode
	setActivationPolicy
	allocate
	newInstance
	initWithFrame
	popUpMenu
	occlusionState
	generalPasteboard
	clearPasteboard
	setPasteboardString
)

// messages spells each message as Apple's headers do: + for a class's own, - for an instance's.
var messages = [...]struct {
	feature       feature
	class, method string
}{
	currentCenter:        {notifications, "UNUserNotificationCenter", "+currentNotificationCenter"},
	setCenterDelegate:    {notifications, "UNUserNotificationCenter", "-setDelegate:"},
	setCategories:        {notifications, "UNUserNotificationCenter", "-setNotificationCategories:"},
	requestAuthorization: {notifications, "UNUserNotificationCenter", "-requestAuthorizationWithOptions:completionHandler:"},
	getSettings:          {notifications, "UNUserNotificationCenter", "-getNotificationSettingsWithCompletionHandler:"},
	addRequest:           {notifications, "UNUserNotificationCenter", "-addNotificationRequest:withCompletionHandler:"},
	removeDelivered:      {notifications, "UNUserNotificationCenter", "-removeDeliveredNotificationsWithIdentifiers:"},
	authorizationStatus:  {notifications, "UNNotificationSettings", "-authorizationStatus"},
	newAction:            {notifications, "UNNotificationAction", "+actionWithIdentifier:title:options:"},
	newCategory:          {notifications, "UNNotificationCategory", "+categoryWithIdentifier:actions:intentIdentifiers:options:"},
	newRequest:           {notifications, "UNNotificationRequest", "+requestWithIdentifier:content:trigger:"},
	requestIdentifier:    {notifications, "UNNotificationRequest", "-identifier"},
	newContent:           {notifications, "UNMutableNotificationContent", "+new"},
	setTitle:             {notifications, "UNMutableNotificationContent", "-setTitle:"},
	setBody:              {notifications, "UNMutableNotificationContent", "-setBody:"},
	setCategory:          {notifications, "UNMutableNotificationContent", "-setCategoryIdentifier:"},
	setInterruptionLevel: {notifications, "UNMutableNotificationContent", "-setInterruptionLevel:"},
	setSound:             {notifications, "UNMutableNotificationContent", "-setSound:"},
	defaultSound:         {notifications, "UNNotificationSound", "+defaultSound"},
	responseAction:       {notifications, "UNNotificationResponse", "-actionIdentifier"},
	responseNotification: {notifications, "UNNotificationResponse", "-notification"},
	notificationRequest:  {notifications, "UNNotification", "-request"},

	mainAppService: {loginItems, "SMAppService", "+mainAppService"},
	serviceStatus:  {loginItems, "SMAppService", "-status"},
	register:       {loginItems, "SMAppService", "-registerAndReturnError:"},
	unregister:     {loginItems, "SMAppService", "-unregisterAndReturnError:"},
	openLoginItems: {loginItems, "SMAppService", "+openSystemSettingsLoginItems"},

	setEventHandler:       {reopening, "NSAppleEventManager", "-setEventHandler:andSelector:forEventClass:andEventID:"},
	eventParameter:        {reopening, "NSAppleEventDescriptor", "-paramDescriptorForKeyword:"},
	booleanValue:          {reopening, "NSAppleEventDescriptor", "-booleanValue"},
	sharedEventManager:    {reopening, "NSAppleEventManager", "+sharedAppleEventManager"},
	sharedWorkspace:       {reopening, "NSWorkspace", "+sharedWorkspace"},
	workspaceCenter:       {reopening, "NSWorkspace", "-notificationCenter"},
	addObserver:           {reopening, "NSNotificationCenter", "-addObserver:selector:name:object:"},
	setAccessibilityLabel: {accessibility, "NSView", "-setAccessibilityLabel:"},
	restoreFrame:          {preview, "NSWindow", "-setFrameUsingName:"},
	autosaveFrame:         {preview, "NSWindow", "-setFrameAutosaveName:"},
	makeFirstResponder:    {preview, "NSWindow", "-makeFirstResponder:"},
	setDataCell:           {preview, "NSTableColumn", "-setDataCell:"},
	controlCell:           {preview, "NSControl", "-cell"},
	setLineBreakMode:      {preview, "NSCell", "-setLineBreakMode:"},
	setActivationPolicy:   {preview, "NSApplication", "-setActivationPolicy:"},
	allocate:              {preview, "NSObject", "+alloc"},
	newInstance:           {preview, "NSObject", "+new"},
	initWithFrame:         {preview, "NSTableView", "-initWithFrame:"},
	occlusionState:        {preview, "NSWindow", "-occlusionState"},
	popUpMenu:             {preview, "NSMenu", "-popUpMenuPositioningItem:atLocation:inView:"},
	generalPasteboard:     {preview, "NSPasteboard", "+generalPasteboard"},
	clearPasteboard:       {preview, "NSPasteboard", "-clearContents"},
	setPasteboardString:   {preview, "NSPasteboard", "-setString:forType:"},
}

func (m message) class() objc.Class       { return objc.GetClass(messages[m].class) }
func (m message) selector() objc.Selector { return objc.Sel(messages[m].method[1:]) }

func (m message) understood() bool {
	switch class := m.class(); {
	case class.Ptr() == nil:
		return false
	case strings.HasPrefix(messages[m].method, "+"):
		return objc.ObjectFrom(class.Ptr()).RespondsToSelector(m.selector())
	default:
		return class.RespondsToSelector(m.selector())
	}
}

// available reports whether the system understands all of a feature's messages, and logs why not.
func (f feature) available() bool {
	for m, spelt := range messages {
		if spelt.feature == f && !message(m).understood() {
			log.Printf("going without %s: %s has no %s", f, spelt.class, spelt.method)
			return false
		}
	}
	return true
}

// ask sends a message and returns its result. As in Objective-C, nil answers everything with zero.
//
// A BOOL is read with succeeds. darwinkit gives libffi one byte for a bool, and libffi writes eight, over whatever
// lies next on the heap. For the same reason, no method of darwinkit's that returns a bool is called in this package.
func ask[T objc.Object | objc.Void | string | int](receiver objc.Handle, m message, args ...any) (result T) {
	if receiver.Ptr() == nil {
		return result
	}
	return objc.Call[T](receiver, m.selector(), args...)
}

// succeeds sends a message that returns a BOOL, of which only the lowest byte is defined.
func succeeds(receiver objc.Handle, m message, args ...any) bool {
	return ask[int](receiver, m, args...)&0xff != 0
}

// tell sends a message that returns nothing.
func tell(receiver objc.Handle, m message, args ...any) { ask[objc.Void](receiver, m, args...) }

// obtain sends a message to its class, and returns the object.
func obtain(m message, args ...any) objc.Object { return ask[objc.Object](m.class(), m, args...) }
