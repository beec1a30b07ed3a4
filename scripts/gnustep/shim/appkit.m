// What the app uses of macOS 13's AppKit and GNUstep 0.29 lacks.
#import <AppKit/AppKit.h>

@implementation NSApplication (Shim)
static NSInteger activationPolicy = 1;
- (NSInteger)activationPolicy { return activationPolicy; }
- (BOOL)setActivationPolicy:(NSInteger)policy {
  activationPolicy = policy;
  return YES;
}
@end

@implementation NSWindow (Shim)
- (NSUInteger)occlusionState { return [self isVisible] ? 1 << 1 : 0; }
@end

@implementation NSMenu (Shim)
- (BOOL)popUpMenuPositioningItem:(NSMenuItem *)item atLocation:(NSPoint)location inView:(NSView *)view {
  NSEvent *press = [NSEvent mouseEventWithType:NSRightMouseDown
                                      location:[view convertPoint:location toView:nil]
                                 modifierFlags:0
                                     timestamp:0
                                  windowNumber:[[view window] windowNumber]
                                       context:nil
                                   eventNumber:0
                                    clickCount:1
                                      pressure:1];
  [NSMenu popUpContextMenu:self withEvent:press forView:view];
  return YES;
}
@end

@implementation NSTableView (Shim)
// Apple's tables add the spacing to the size of a cell, where GNUstep's take it away, and they draw no grid.
- (void)setStyle:(NSInteger)style {
  [self setRowHeight:[self rowHeight] + [self intercellSpacing].height];
  [self setDrawsGrid:NO];
}

// GNUstep selects nothing if the delegate refuses one row. Apple's leaves that row out.
- (void)selectAll:(id)sender {
  NSMutableIndexSet *rows = [NSMutableIndexSet indexSet];
  for (NSInteger row = 0; row < [self numberOfRows]; row++) {
    if ([[self delegate] tableView:self shouldSelectRow:row]) [rows addIndex:row];
  }
  [self selectRowIndexes:rows byExtendingSelection:NO];
}
@end

@implementation NSTextField (Shim)
- (void)setPlaceholderString:(NSString *)text { [[self cell] setPlaceholderString:text]; }
@end

@implementation NSFont (Shim)
+ (NSFont *)monospacedDigitSystemFontOfSize:(CGFloat)size weight:(CGFloat)weight { return [self systemFontOfSize:size]; }
@end

@implementation NSView (Shim)
- (void)setAccessibilityLabel:(NSString *)label { objc_setAssociatedObject(self, (void *)2, label, 0); }
- (NSString *)accessibilityLabel { return objc_getAssociatedObject(self, (void *)2); }
@end

// GNUstep's pasteboard is a daemon. This one holds plain text, within the program.
@interface ShimPasteboard : NSPasteboard
@end
@implementation ShimPasteboard
static NSString *held;
- (NSArray *)types { return [NSArray arrayWithObject:NSStringPboardType]; }
- (NSString *)availableTypeFromArray:(NSArray *)types { return [types firstObjectCommonWithArray:[self types]]; }
- (int)declareTypes:(NSArray *)types owner:(id)owner { return 1; }
- (int)addTypes:(NSArray *)types owner:(id)owner { return 1; }
- (BOOL)setData:(NSData *)data forType:(NSString *)type { return NO; }
- (NSString *)stringForType:(NSString *)type { return held; }
- (BOOL)setString:(NSString *)text forType:(NSString *)type {
  held = [text copy];
  return YES;
}
@end

@implementation NSPasteboard (Shim)
- (NSInteger)clearContents { return 1; }
+ (NSPasteboard *)generalPasteboard {
  static id general;
  return general ?: (general = [ShimPasteboard alloc]);
}
@end

// GNUstep would open a panel about an exception and wait, or log one and carry on. On a Mac it would end the app.
@implementation NSException (Shim)
- (void)raise {
  fprintf(stderr, "%s: %s\n", [[self name] UTF8String], [[self reason] UTF8String]);
  abort();
}
@end
