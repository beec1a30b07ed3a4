// The parts of Apple's runtime and of libdispatch that darwinkit calls, on top of GNUstep.
#import <Foundation/Foundation.h>
#include <Block.h>

#define MISSING(name)                                 \
  void missing_##name(void) __asm__(#name);           \
  void missing_##name(void) {                         \
    fprintf(stderr, "the shim has no " #name "\n");   \
    abort();                                          \
  }
MISSING(imp_implementationWithBlock)
MISSING(imp_getBlock)
MISSING(imp_removeBlock)
MISSING(property_copyAttributeValue)
MISSING(property_copyAttributeList)
MISSING(objc_removeAssociatedObjects)
MISSING(class_addProperty)
MISSING(class_replaceProperty)
MISSING(objc_allocateProtocol)

// Associated objects are never released, which a test can afford.
static NSMutableDictionary *associated;

static NSString *association(id object, const void *key) { return [NSString stringWithFormat:@"%p/%p", object, key]; }

void objc_setAssociatedObject(id object, const void *key, id value, uintptr_t policy) {
  if (!associated) associated = [NSMutableDictionary new];
  [associated setValue:value forKey:association(object, key)];
}

id objc_getAssociatedObject(id object, const void *key) { return [associated objectForKey:association(object, key)]; }

// GCC's runtime does not synthesise properties, and darwinkit relies on this one.
@implementation NSObject (GoID)
- (void)setGoID:(uintptr_t)value { objc_setAssociatedObject(self, (void *)1, [NSNumber numberWithUnsignedLong:value], 0); }
- (uintptr_t)goID { return [objc_getAssociatedObject(self, (void *)1) unsignedLongValue]; }
@end

@interface __NSMallocBlock__ : NSObject
@end
@implementation __NSMallocBlock__
- (id)retain { return (id)_Block_copy(self); }
- (id)copy { return (id)_Block_copy(self); }
- (oneway void)release { _Block_release(self); }
@end

@interface ShimTask : NSObject {
@public
  void (^block)(void);
}
@end
@implementation ShimTask
- (void)run {
  block();
  _Block_release(block);
}
@end

// Every queue is the main queue.
static void runOnMainThread(void (^block)(void), BOOL wait) {
  GSRegisterCurrentThread();
  NSAutoreleasePool *pool = [NSAutoreleasePool new];
  ShimTask *task = [[ShimTask new] autorelease];
  task->block = _Block_copy(block);
  // As on a Mac, it is served while a menu or an alert is open too.
  NSArray *modes = [NSArray arrayWithObjects:NSDefaultRunLoopMode, @"NSModalPanelRunLoopMode", @"NSEventTrackingRunLoopMode", nil];
  [task performSelectorOnMainThread:@selector(run) withObject:nil waitUntilDone:wait modes:modes];
  [pool drain];
}

void dispatch_async(void *queue, void (^block)(void)) { runOnMainThread(block, NO); }
void dispatch_sync(void *queue, void (^block)(void)) { runOnMainThread(block, YES); }

static id nothing(id self, SEL selector) { return nil; }

// Package appkit calls this as it starts. It is the moment to keep GNUstep from launching its detached daemons.
void importAppKitProtocols(void) {
  method_setImplementation(class_getClassMethod(objc_getClass("NSDistributedNotificationCenter"), @selector(notificationCenterForType:)), (IMP)nothing);
  method_setImplementation(class_getClassMethod(objc_getClass("NSPasteboard"), sel_registerName("_pbs")), (IMP)nothing);
}
