// NVTX's C interface, feature by feature.
#include <dlfcn.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

static void nested(void) {
  REQUIRE(nvtxRangePushA("outer") == 0);
  REQUIRE(nvtxRangePushA("a/b") == 1);
  nvtxMarkA("here");
  range("inner");
  REQUIRE(nvtxRangePop() == 1);
  REQUIRE(nvtxRangePop() == 0);
}

static void* end_range(void* id) {
  nvtxRangeEnd(*(nvtxRangeId_t*)id);
  return NULL;
}

static void started(void) {
  nvtxRangeId_t handed_over = nvtxRangeStartA("handed over");
  const nvtxRangeId_t overlapping = nvtxRangeStartA("overlapping");
  on_threads(1, end_range, &handed_over);
  nvtxMarkA("between");
  nvtxRangeEnd(overlapping);
  nvtxRangeEnd(overlapping);
  nvtxRangeEnd(123456);
}

static void domains(void) {
  const nvtxEventAttributes_t first = named("first");
  const nvtxEventAttributes_t second = named("second");
  nvtxDomainHandle_t io = nvtxDomainCreateA("io");
  nvtxDomainHandle_t net = nvtxDomainCreateW(L"n\u00e9t");
  REQUIRE(nvtxDomainRangePushEx(io, &first) == 0);
  REQUIRE(nvtxDomainRangePushEx(net, &second) == 0);
  REQUIRE(nvtxRangePop() < 0);
  nvtxDomainRangePop(nvtxDomainCreateA("io"));
  nvtxDomainMarkEx(io, &first);
  nvtxDomainRangePop(net);
  nvtxDomainRangeEnd(io, nvtxDomainRangeStartEx(io, &second));
  nvtxDomainDestroy(io);
}

static void strings(void) {
  nvtxEventAttributes_t event = registered(NULL, "registered");
  nvtxMarkEx(&event);
  event.message.registered = nvtxDomainRegisterStringW(NULL, L"registered \u5bbd");
  nvtxMarkEx(&event);
  event.messageType = NVTX_MESSAGE_TYPE_UNICODE;
  event.message.unicode = L"attribute \U0001F680";
  nvtxMarkEx(&event);
  nvtxMarkW(L"mark \u00e9");
  nvtxMarkW((const wchar_t[]){'x', 0xd800, 0x110000, 0});
  nvtxMarkA(NULL);
  nvtxMarkEx(NULL);
  nvtxRangePushW(L"push \u00e9");
  nvtxRangePop();
  nvtxRangeEnd(nvtxRangeStartW(L"start \u00e9"));
}

static void styles(void) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("domain");
  nvtxNameCategoryA(1, "default one");
  nvtxDomainNameCategoryW(domain, 1, L"domain one");
  nvtxEventAttributes_t event = named("styled");
  nvtxMarkEx(&event);
  event.category = 1;
  event.colorType = NVTX_COLOR_ARGB;
  event.color = 0xff00ff80;
  nvtxMarkEx(&event);
  nvtxDomainMarkEx(domain, &event);
  event.category = 7;
  event.color = 0;
  nvtxMarkEx(&event);
}

#define MARK_PAYLOAD(type, field, value)          \
  do {                                            \
    nvtxEventAttributes_t event = named(#type);   \
    event.payloadType = NVTX_PAYLOAD_TYPE_##type; \
    event.payload.field = (value);                \
    nvtxMarkEx(&event);                           \
  } while (0)

static void numbers(void) {
  MARK_PAYLOAD(UNSIGNED_INT64, ullValue, 1ULL << 62);
  MARK_PAYLOAD(INT64, llValue, -5000000000);
  MARK_PAYLOAD(UNSIGNED_INT32, uiValue, UINT32_MAX);
  MARK_PAYLOAD(INT32, iValue, -7);
  MARK_PAYLOAD(DOUBLE, dValue, 2.0);
  MARK_PAYLOAD(FLOAT, fValue, 0.1F);
  MARK_PAYLOAD(UNSIGNED_INT64, ullValue, UINT64_MAX);
  MARK_PAYLOAD(DOUBLE, dValue, NAN);
}

static void* name_by_id(void* name) {
  nvtxNameOsThreadA((uint32_t)syscall(SYS_gettid), name);
  range(name);
  return NULL;
}

static void* name_by_handle(void* name) {
  nvtxNameOsThreadA((uint32_t)pthread_self(), name);
  range(name);
  return NULL;
}

static void name_resource(int32_t type, uint64_t identifier, const char* name) {
  nvtxResourceAttributes_t resource = {.version = NVTX_VERSION,
                                       .size = NVTX_RESOURCE_ATTRIB_STRUCT_SIZE,
                                       .identifierType = type,
                                       .identifier.ullValue = identifier,
                                       .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                       .message.ascii = name};
  nvtxDomainResourceDestroy(nvtxDomainResourceCreate(NULL, &resource));
}

static void* name_as_posix_resource(void* name) {
  name_resource(NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX, pthread_self(), name);
  name_resource(NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX, syscall(SYS_gettid), "not a handle of this thread");
  range(name);
  return NULL;
}

static void* name_as_resource(void* name) {
  name_resource(NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE, syscall(SYS_gettid), name);
  range(name);
  return NULL;
}

static void* name_through_system(void* name) {
  pthread_setname_np(pthread_self(), name);
  range(name);
  return NULL;
}

static void thread_names(void) {
  on_threads(1, name_by_id, "by id");
  on_threads(1, name_by_handle, "by handle");
  on_threads(1, name_as_resource, "as resource");
  on_threads(1, name_as_posix_resource, "as POSIX");
  on_threads(1, name_through_system, "by system");
}

// A range, with a mark inside, for each NUL-ended name in the file.
static void names_from_file(void) {
  FILE* file = fopen(argument, "rb");
  REQUIRE(file != NULL);
  char* name = NULL;
  for (size_t room = 0; getdelim(&name, &room, '\0', file) > 0;) {
    nvtxRangePushA(name);
    nvtxMarkA(name);
    nvtxRangePop();
  }
  free(name);
  fclose(file);
}

static void deep(void) {
  for (int depth = 0; depth < number_argument(); ++depth) REQUIRE(nvtxRangePushA("level") == depth);
  while (nvtxRangePop() > 0) {
  }
  range("after");
}

static void unbalanced(void) {
  REQUIRE(nvtxRangePop() < 0);
  range("whole");
  REQUIRE(nvtxRangePop() < 0);
  nvtxRangePushA("never popped");
  nvtxRangeStartA("never ended");
}

static void with_library(void) {
  void* library = dlopen(argument, RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library != NULL);
  nvtxRangePushA("program");
  ((void (*)(void))dlsym(library, "annotate"))();
  dlclose(library);
  range("after unloading");
  nvtxRangePop();
}

static void* work_together(void* barrier) {
  nvtxRangePushA("thread");
  pthread_barrier_wait(barrier);
  for (int i = 0; i < 500; ++i) range("work");
  nvtxRangePop();
  return NULL;
}

static void many_threads(void) {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, number_argument());
  on_threads(number_argument(), work_together, &barrier);
}

static void* mark_and_stay(void* barrier) {
  nvtxMarkA("here");
  pthread_barrier_wait(barrier);
  return NULL;
}

// That many threads, all alive at once.
static void crowd(void) {
  pthread_barrier_t barrier;
  pthread_attr_t small;
  pthread_t* threads = calloc(number_argument(), sizeof *threads);
  pthread_barrier_init(&barrier, NULL, number_argument());
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  for (long i = 0; i < number_argument(); ++i)
    REQUIRE(pthread_create(&threads[i], &small, mark_and_stay, &barrier) == 0);
  for (long i = 0; i < number_argument(); ++i) pthread_join(threads[i], NULL);
  free(threads);
}

static void* one_range(void* name) {
  range(name);
  return NULL;
}

static void thread_churn(void) {
  for (long i = 0; i < number_argument(); i += 50) on_threads(50, one_range, "brief");
}

static void tight_loop(void) {
  for (long i = number_argument(); i > 0; --i) range("step");
}

static void distinct_names(void) {
  char name[32];
  for (long i = number_argument(); i > 0; --i) {
    snprintf(name, sizeof name, "request %ld", i);
    range(name);
  }
}

static void distinct_registered_names(void) {
  char name[32];
  for (long i = number_argument(); i > 0; --i) {
    snprintf(name, sizeof name, "request %ld", i);
    const nvtxEventAttributes_t event = registered(NULL, name);
    nvtxRangePushEx(&event);
    nvtxRangePop();
  }
}

// Past what the collector keeps, one string is used all along and one only when it is long out of date.
static void late_registered_names(void) {
  distinct_registered_names();
  const nvtxEventAttributes_t steady = registered(NULL, "steady");
  const nvtxEventAttributes_t stale = registered(NULL, "stale");
  nvtxMarkEx(&steady);
  nvtxMarkEx(&steady);
  distinct_registered_names();
  nvtxMarkEx(&steady);
  nvtxMarkEx(&stale);
}

int main(int argc, char** argv) {
  const Scenario scenarios[] = {
      SCENARIO(nested),         SCENARIO(started),
      SCENARIO(domains),        SCENARIO(strings),
      SCENARIO(styles),         SCENARIO(numbers),
      SCENARIO(thread_names),   SCENARIO(deep),
      SCENARIO(crowd),          SCENARIO(names_from_file),
      SCENARIO(unbalanced),     SCENARIO(with_library),
      SCENARIO(many_threads),   SCENARIO(thread_churn),
      SCENARIO(distinct_names), SCENARIO(distinct_registered_names),
      SCENARIO(tight_loop),     SCENARIO(late_registered_names),
  };
  return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
