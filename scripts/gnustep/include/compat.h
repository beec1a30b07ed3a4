// What Apple's runtime has and GCC's libobjc lacks. The shim defines it.
#pragma once
#include <objc/message.h>
#include <objc/runtime.h>
#include <stdint.h>

typedef unsigned char Byte;
typedef struct {
  const char *name, *value;
} objc_property_attribute_t;

IMP imp_implementationWithBlock(id);
id imp_getBlock(IMP);
BOOL imp_removeBlock(IMP);
char *property_copyAttributeValue(objc_property_t, const char *);
objc_property_attribute_t *property_copyAttributeList(objc_property_t, unsigned *);
void objc_setAssociatedObject(id, const void *, id, uintptr_t);
id objc_getAssociatedObject(id, const void *);
void objc_removeAssociatedObjects(id);
BOOL class_addProperty(Class, const char *, const objc_property_attribute_t *, unsigned);
void class_replaceProperty(Class, const char *, const objc_property_attribute_t *, unsigned);
Protocol *objc_allocateProtocol(const char *);

#define class_getMethodImplementation_stret class_getMethodImplementation
