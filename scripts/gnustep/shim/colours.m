// Light colours in place of GNUstep's greys, so that a screenshot shows what is selected.
#import <AppKit/AppKit.h>
#import <GNUstepGUI/GSTheme.h>

static NSColor *grey(CGFloat white) { return [NSColor colorWithCalibratedWhite:white alpha:1]; }
static NSColor *blue(void) { return [NSColor colorWithCalibratedRed:0.75 green:0.85 blue:1 alpha:1]; }

@implementation NSColor (Shim)
+ (NSColor *)windowBackgroundColor { return grey(0.93); }
+ (NSColor *)controlColor { return grey(0.93); }
+ (NSColor *)controlBackgroundColor { return grey(1); }
+ (NSColor *)controlShadowColor { return grey(0.75); }
+ (NSColor *)controlDarkShadowColor { return grey(0.6); }
+ (NSColor *)secondaryLabelColor { return grey(0.35); }
@end

@implementation GSTheme (Shim)
- (NSColor *)colorNamed:(NSString *)name state:(GSThemeControlState)state {
  return [name isEqual:@"highlightedTableRowBackgroundColor"] ? blue() : nil;
}
- (NSColor *)tableHeaderTextColorForState:(GSThemeControlState)state { return grey(0.15); }
- (void)drawTableHeaderCell:(NSTableHeaderCell *)cell withFrame:(NSRect)frame inView:(NSView *)view state:(GSThemeControlState)state {
  [grey(0.8) set];
  NSRectFill(frame);
  [grey(0.97) set];
  NSRectFill(NSMakeRect(NSMinX(frame), NSMinY(frame), NSWidth(frame) - 1, NSHeight(frame) - 1));
}
@end

@implementation NSSegmentedCell (Shim)
- (void)drawSegment:(NSInteger)segment inFrame:(NSRect)frame withView:(NSView *)view {
  [[_items objectAtIndex:segment] setFrame:frame]; // which is how GNUstep finds the segment that was clicked
  [grey(0.75) set];
  NSRectFill(frame);
  [segment == [self selectedSegment] ? blue() : grey(1) set];
  NSRectFill(NSInsetRect(frame, 1, 1));
  NSString *label = [self labelForSegment:segment];
  NSSize size = [label sizeWithAttributes:nil];
  [label drawAtPoint:NSMakePoint(NSMidX(frame) - size.width / 2, NSMidY(frame) - size.height / 2) withAttributes:nil];
}
@end
