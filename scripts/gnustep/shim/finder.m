// Finder tells a test where to click, in menus and alerts that the app does not keep hold of.
#import <AppKit/AppKit.h>

static NSString *pointIn(NSView *view, NSRect part) {
  NSRect area = [view convertRect:part toView:nil];
  NSPoint middle = [[view window] convertBaseToScreen:NSMakePoint(NSMidX(area), NSMidY(area))];
  return [NSString stringWithFormat:@"%.0f %.0f", middle.x, NSHeight([[NSScreen mainScreen] frame]) - middle.y];
}

static NSString *search(NSView *view, NSString *title) {
  if ([view isHidden]) return nil;
  if ([view isKindOfClass:[NSButton class]] && [[(NSButton *)view title] isEqual:title]) return pointIn(view, [view bounds]);
  if ([view isKindOfClass:[NSMenuView class]]) {
    NSInteger index = [[view menu] indexOfItemWithTitle:title];
    return index < 0 ? nil : pointIn(view, [(NSMenuView *)view rectOfItemAtIndex:index]);
  }
  for (NSView *inner in [view subviews]) {
    NSString *found = search(inner, title);
    if (found) return found;
  }
  return nil;
}

@interface Finder : NSObject
@end
@implementation Finder
// Returns "X Y" of the button or menu item with this title, in any window on the screen but one, or "".
+ (NSString *)pointOf:(NSString *)title outside:(NSWindow *)other {
  for (NSWindow *window in [NSApp windows]) {
    NSString *found = window != other && [window isVisible] ? search([window contentView], title) : nil;
    if (found) return found;
  }
  return @"";
}
@end
