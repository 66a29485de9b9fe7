// A Python extension whose one function burns time. It declares the little that it needs of the
// stable ABI, so one build serves every version, with no headers installed.
#include <stddef.h>

typedef struct Object Object;
typedef struct {
  const char* name;
  Object* (*function)(Object* module, Object* argument);
  int flags;
  const char* doc;
} Method;
typedef struct {
  size_t references;
  void* base[4];
  const char* name;
  const char* doc;
  long size;
  Method* methods;
  void* hooks[4];
} ModuleDefinition;

long PyLong_AsLong(Object* number);
Object* PyLong_FromLong(long number);
Object* PyModule_Create2(ModuleDefinition* definition, int api_version);

__attribute__((noinline)) long SpinInC(long turns) {
  unsigned long state = 1;
  while (turns-- > 0) state = (state ^ state >> 7) * 0x9e3779b97f4a7c15 + 1;
  return (long)(state % 100);
}

static Object* Spin(Object* module, Object* turns) {
  (void)module;
  return PyLong_FromLong(SpinInC(PyLong_AsLong(turns)));
}

enum { kTakesOneObject = 8, kStableAbi = 3 };
static Method methods[] = {{"spin", Spin, kTakesOneObject, NULL}, {NULL, NULL, 0, NULL}};
static ModuleDefinition definition = {
    .references = 1, .name = "spin", .size = -1, .methods = methods};

Object* PyInit_spin(void) { return PyModule_Create2(&definition, kStableAbi); }
