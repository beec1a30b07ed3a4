// Test doubles of UserNotifications and ServiceManagement. They prove that arguments are passed, not what Apple's classes do.
#import <Foundation/Foundation.h>
#include <Block.h>
#include <unistd.h>

@interface UNNotificationResponse : NSObject @end
@implementation UNNotificationResponse
- (NSString *)actionIdentifier { return @"clean"; }
@end
@interface NSObject (UN)
- (void)userNotificationCenter:(id)c didReceiveNotificationResponse:(id)r withCompletionHandler:(void (^)(void))h;
@end
@interface UNUserNotificationCenter : NSObject { id delegate; } @end
@implementation UNUserNotificationCenter
+ (id)currentNotificationCenter { static id c; if (!c) c = [self new]; return c; }
- (void)setDelegate:(id)d { delegate = d; }
- (void)later:(NSValue *)v { // on a foreign thread, after the call has returned
  NSAutoreleasePool *p = [NSAutoreleasePool new]; usleep(200000);
  void (^h)(BOOL, NSError *) = [v pointerValue]; h(YES, nil); _Block_release(h);
  [delegate userNotificationCenter:self didReceiveNotificationResponse:[[UNNotificationResponse new] autorelease]
             withCompletionHandler:^{ puts("double: completion handler called"); fflush(stdout); }];
  [p drain];
}
- (void)requestAuthorizationWithOptions:(NSUInteger)o completionHandler:(void (^)(BOOL, NSError *))h {
  [NSThread detachNewThreadSelector:@selector(later:) toTarget:self withObject:[NSValue valueWithPointer:_Block_copy(h)]];
}
@end
@interface SMAppService : NSObject @end
@implementation SMAppService
+ (id)mainAppService { return [[self new] autorelease]; }
- (BOOL)registerAndReturnError:(NSError **)e { *e = [NSError errorWithDomain:@"SMAppServiceErrorDomain" code:1 userInfo:nil]; return NO; }
@end
