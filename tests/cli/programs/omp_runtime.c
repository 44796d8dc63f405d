// Plays an OpenMP runtime that uses the freedoms of the specification, as LLVM's does not: it reports no loops, and a
// wait in a single call.
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

enum { kWaitCallback = 16, kWorkCallback = 20, kNever = 1, kAlways = 5, kTaskwait = 5, kBeginEnd = 3 };

typedef void (*Wait)(int kind, int endpoint, uint64_t* parallel, uint64_t* task, const void* code);
typedef int (*SetCallback)(int id, Wait callback);
typedef struct {
  int (*initialize)(SetCallback (*lookup)(const char*), int device, uint64_t* data);
  void (*finalize)(uint64_t* data);
  uint64_t data;
} Tool;

static Wait on_wait;

static int set_callback(int id, Wait callback) {
  if (id == kWaitCallback) on_wait = callback;
  return id == kWorkCallback ? kNever : kAlways;
}

static SetCallback lookup(const char* name) { return name != NULL ? set_callback : NULL; }

int main(void) {
  Tool* (*start)(unsigned, const char*) = NULL;
  *(void**)&start = dlsym(RTLD_DEFAULT, "ompt_start_tool");
  Tool* tool = start(202011, "a stand-in");
  tool->initialize(lookup, 0, &tool->data);
  for (int i = 0; i < 2; ++i) on_wait(kTaskwait, kBeginEnd, NULL, NULL, NULL);
}
