// Test doubles of UserNotifications, ServiceManagement, Apple events and App Nap. They follow Apple's headers and
// documentation, and prove what the app passes, not what Apple's classes then do.
//
// A test drives them through the class Doubles. Their whole state is one dictionary, which it reads as JSON.
#import <AppKit/AppKit.h>
#include <Block.h>

enum { notDetermined, denied, authorized };                     // UNAuthorizationStatus
enum { notRegistered, enabled, requiresApproval, notFound };    // SMAppServiceStatus

static NSMutableDictionary *state;
static NSRecursiveLock *lock;
static id centerDelegate, eventHandler;
static SEL eventSelector;
static void (^permissionHandler)(BOOL, NSError *);

static void put(NSString *key, id value) {
  [lock lock];
  [state setValue:value forKey:key];
  [lock unlock];
}

static id get(NSString *key) {
  [lock lock];
  id value = [[[state objectForKey:key] retain] autorelease];
  [lock unlock];
  return value;
}

static id number(NSInteger value) { return [NSNumber numberWithInteger:value]; }
static NSInteger integer(NSString *key) { return [get(key) integerValue]; }
static void count(NSString *key) { put(key, number(integer(key) + 1)); }

static NSError *failure(NSString *domain) {
  NSDictionary *info = [NSDictionary dictionaryWithObject:@"Not permitted." forKey:NSLocalizedDescriptionKey];
  return [NSError errorWithDomain:domain code:1 userInfo:info];
}

// Values is an object that only holds what it is given.
@interface Values : NSObject {
@public
  NSMutableDictionary *values;
}
@end
@implementation Values
- (id)init {
  values = [NSMutableDictionary new];
  return self;
}
- (id)with:(NSString *)key as:(id)value {
  [values setObject:value forKey:key]; // throws for nil, as Apple's classes may
  return self;
}
@end
#define MAKE(class) [[class new] autorelease]
#define VALUES(object) (((Values *)(object))->values)
#define DOUBLE(name)       \
  @interface name : Values \
  @end                     \
  @implementation name

@interface NSObject (Callbacks)
- (void)userNotificationCenter:(id)center didReceiveNotificationResponse:(id)response withCompletionHandler:(void (^)(void))done;
- (void)userNotificationCenter:(id)center willPresentNotification:(id)notification withCompletionHandler:(void (^)(NSUInteger))done;
@end

// Later runs a block on a thread that Go has never seen, as the system does.
@interface Later : NSObject
@end
@implementation Later
+ (void)run:(NSValue *)held {
  NSAutoreleasePool *pool = [NSAutoreleasePool new];
  ((void (^)(void))[held pointerValue])();
  [pool drain];
}
@end
static void later(void (^block)(void)) {
  [NSThread detachNewThreadSelector:@selector(run:) toTarget:[Later class] withObject:[NSValue valueWithPointer:_Block_copy(block)]];
}

DOUBLE(UNNotificationAction)
+ (id)actionWithIdentifier:(NSString *)identifier title:(NSString *)title options:(NSUInteger)options {
  return [[[MAKE(self) with:@"id" as:identifier] with:@"title" as:title] with:@"options" as:number(options)];
}
@end

DOUBLE(UNNotificationCategory)
+ (id)categoryWithIdentifier:(NSString *)identifier actions:(NSArray *)actions intentIdentifiers:(NSArray *)intents options:(NSUInteger)options {
  NSMutableArray *plain = [NSMutableArray array];
  for (id action in actions) [plain addObject:VALUES(action)];
  return [[[MAKE(self) with:@"id" as:identifier] with:@"actions" as:plain] with:@"intents" as:intents];
}
@end

DOUBLE(UNNotificationSound)
+ (id)defaultSound { return @"default"; }
@end

DOUBLE(UNMutableNotificationContent)
- (void)setSound:(id)sound { [self with:@"sound" as:sound]; }
- (id)init { return [[super init] with:@"level" as:number(1)]; }
- (void)setTitle:(NSString *)title { [self with:@"title" as:title]; }
- (void)setBody:(NSString *)body { [self with:@"body" as:body]; }
- (void)setCategoryIdentifier:(NSString *)category { [self with:@"category" as:category]; }
- (void)setInterruptionLevel:(NSUInteger)level { [self with:@"level" as:number(level)]; }
@end

DOUBLE(UNNotificationRequest)
+ (id)requestWithIdentifier:(NSString *)identifier content:(id)content trigger:(id)trigger {
  return [[MAKE(self) with:@"id" as:identifier] with:@"content" as:VALUES(content)];
}
- (NSString *)identifier { return [values objectForKey:@"id"]; }
@end

DOUBLE(UNNotification)
- (id)request { return [values objectForKey:@"request"]; }
@end

DOUBLE(UNNotificationResponse)
- (id)notification { return [values objectForKey:@"notification"]; }
- (NSString *)actionIdentifier { return [values objectForKey:@"action"]; }
@end

DOUBLE(UNNotificationSettings)
- (NSInteger)authorizationStatus { return integer(@"authorization"); }
@end

DOUBLE(UNUserNotificationCenter)
+ (id)currentNotificationCenter {
  if (!integer(@"bundled")) abort(); // Apple's throws, which Go cannot catch
  return MAKE(self);
}
- (void)setDelegate:(id)delegate { centerDelegate = delegate; }
- (void)setNotificationCategories:(NSSet *)categories {
  NSMutableDictionary *plain = [NSMutableDictionary dictionary];
  for (id category in categories) [plain setObject:[VALUES(category) objectForKey:@"actions"] forKey:[VALUES(category) objectForKey:@"id"]];
  put(@"categories", plain);
}
- (void)requestAuthorizationWithOptions:(NSUInteger)options completionHandler:(void (^)(BOOL, NSError *))done {
  permissionHandler = _Block_copy(done);
  put(@"askedFor", number(options));
  count(@"asked");
}
- (void)getNotificationSettingsWithCompletionHandler:(void (^)(id))done {
  if (!integer(@"silent")) later(^{ done(MAKE(UNNotificationSettings)); });
}
- (void)addNotificationRequest:(id)request withCompletionHandler:(void (^)(NSError *))done {
  if (integer(@"refuse") || integer(@"authorization") < authorized) return later(^{ done(failure(@"UNErrorDomain")); });
  NSMutableDictionary *delivered = [NSMutableDictionary dictionaryWithDictionary:get(@"delivered")];
  [delivered setObject:[VALUES(request) objectForKey:@"content"] forKey:[request identifier]];
  put(@"delivered", delivered);
  [centerDelegate userNotificationCenter:self
                 willPresentNotification:[MAKE(UNNotification) with:@"request" as:request]
                   withCompletionHandler:^(NSUInteger options) { put(@"presented", number(options)); }];
  later(^{ done(nil); });
}
- (void)removeDeliveredNotificationsWithIdentifiers:(NSArray *)identifiers {
  NSMutableDictionary *delivered = [NSMutableDictionary dictionaryWithDictionary:get(@"delivered")];
  [delivered removeObjectsForKeys:identifiers];
  put(@"delivered", delivered);
}
@end

DOUBLE(SMAppService)
+ (id)mainAppService { return MAKE(self); }
+ (void)openSystemSettingsLoginItems { count(@"settingsOpened"); }
- (NSInteger)status { return integer(@"service"); }
- (BOOL)become:(NSInteger)status unless:(BOOL)wrong error:(NSError **)error {
  if (wrong || integer(@"refuse")) {
    *error = failure(@"SMAppServiceErrorDomain");
    return NO;
  }
  put(@"service", number(status));
  return YES;
}
- (BOOL)registerAndReturnError:(NSError **)error {
  return [self become:enabled unless:[self status] == enabled || [self status] == requiresApproval error:error];
}
- (BOOL)unregisterAndReturnError:(NSError **)error {
  return [self become:notRegistered unless:[self status] == notRegistered || [self status] == notFound error:error];
}
@end

// Parameter is an Apple event with at most one parameter, and also that parameter.
DOUBLE(Parameter)
- (id)paramDescriptorForKeyword:(uint32_t)keyword { return [[values objectForKey:@"keyword"] integerValue] == keyword ? self : nil; }
- (BOOL)booleanValue { return [[values objectForKey:@"value"] boolValue]; }
@end

@implementation NSAppleEventDescriptor (Double)
- (id)paramDescriptorForKeyword:(uint32_t)keyword { return nil; }
- (BOOL)booleanValue { return NO; }
@end

@implementation NSAppleEventManager (Double)
+ (id)sharedAppleEventManager { return MAKE(self); }
- (void)setEventHandler:(id)handler andSelector:(SEL)selector forEventClass:(uint32_t)eventClass andEventID:(uint32_t)event {
  if (eventClass == 'aevt' && event == 'rapp') eventHandler = handler, eventSelector = selector;
}
@end

// GNUstep's own centre would post through a daemon.
@implementation NSWorkspace (Double)
- (NSNotificationCenter *)notificationCenter { return [NSNotificationCenter defaultCenter]; }
@end

@implementation NSProcessInfo (Double)
- (id)beginActivityWithOptions:(uint64_t)options reason:(NSString *)reason {
  put(@"activity", number(options));
  return MAKE(NSObject);
}
@end

DOUBLE(AppBundle)
- (NSString *)bundleIdentifier { return @"local.agent-reaper"; }
- (NSString *)bundlePath { return @"/Applications/Agent Reaper.app"; }
@end
static IMP realMainBundle;
static id mainBundle(id self, SEL selector) {
  return integer(@"bundled") && ![NSThread isMainThread] ? MAKE(AppBundle) : realMainBundle(self, selector);
}

@interface Doubles : NSObject
@end
@implementation Doubles
+ (void)initialize {
  state = [NSMutableDictionary new];
  lock = [NSRecursiveLock new];
  [NSBundle mainBundle];
  realMainBundle = method_setImplementation(class_getClassMethod([NSBundle class], @selector(mainBundle)), (IMP)mainBundle);
}
+ (void)reset {
  [lock lock];
  [state removeAllObjects];
  [lock unlock];
}
+ (void)set:(NSString *)key to:(NSInteger)value { put(key, number(value)); }
+ (NSString *)json {
  [lock lock];
  NSData *json = [NSJSONSerialization dataWithJSONObject:state options:0 error:NULL];
  [lock unlock];
  return [[[NSString alloc] initWithData:json encoding:NSUTF8StringEncoding] autorelease];
}
// The permission request ends with this status. Left undetermined, the system has refused to ask.
+ (void)endPermissionRequest:(NSInteger)status {
  put(@"authorization", number(status));
  permissionHandler(status == authorized, status == authorized ? nil : failure(@"UNErrorDomain"));
}
+ (void)respondTo:(NSString *)identifier with:(NSString *)action {
  id notification = [MAKE(UNNotification) with:@"request" as:[MAKE(UNNotificationRequest) with:@"id" as:identifier]];
  id response = [[[UNNotificationResponse new] with:@"notification" as:notification] with:@"action" as:action];
  later(^{
    [centerDelegate userNotificationCenter:nil didReceiveNotificationResponse:response withCompletionHandler:^{ count(@"completed"); }];
  });
}
+ (void)wake { [[[NSWorkspace sharedWorkspace] notificationCenter] postNotificationName:@"NSWorkspaceDidWakeNotification" object:nil]; }
+ (void)reopenWith:(NSInteger)keyword as:(NSInteger)value {
  id event = [[MAKE(Parameter) with:@"keyword" as:number(keyword)] with:@"value" as:number(value)];
  [eventHandler performSelector:eventSelector withObject:event withObject:nil];
}
@end
