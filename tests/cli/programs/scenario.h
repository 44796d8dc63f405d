// What the C test programs share: `PROGRAM SCENARIO [ARGUMENT]` runs one function of a table.
#pragma once

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SCENARIO(function) {#function, function}
#define REQUIRE(condition) require(condition, #condition)

typedef struct {
  const char* name;
  void (*run)(void);
} Scenario;

static const char* argument = "";

static inline void require(int holds, const char* condition) {
  if (holds) return;
  fprintf(stderr, "not true: %s\n", condition);
  exit(99);
}

static inline long number_argument(void) { return strtol(argument, NULL, 10); }

static inline void range(const char* name) {
  nvtxRangePushA(name);
  nvtxRangePop();
}

static inline nvtxEventAttributes_t named(const char* name) {
  return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                 .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                 .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                 .message.ascii = name};
}

static inline nvtxEventAttributes_t registered(nvtxDomainHandle_t domain, const char* name) {
  nvtxEventAttributes_t event = named(NULL);
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, name);
  return event;
}

// Runs `work` on that many threads at once, and waits for them.
static inline void on_threads(long count, void* (*work)(void*), void* data) {
  pthread_t threads[1000];
  REQUIRE(count <= (long)COUNT_OF(threads));
  for (long i = 0; i < count; ++i) REQUIRE(pthread_create(&threads[i], NULL, work, data) == 0);
  for (long i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

static inline int run_scenario(const Scenario* scenarios, size_t count, int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (argc > 2) argument = argv[2];
  for (size_t i = 0; argc > 1 && i < count; ++i) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    scenarios[i].run();
    return 0;
  }
  fprintf(stderr, "no such scenario\n");
  return 99;
}
