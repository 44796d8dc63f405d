// Built with -finstrument-functions. Its argument names what it does.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <cstring>

extern "C" {
void push_range(const char* name);
void pop_range();
void mark(const char* name);
}

namespace app {

volatile int sink = 0;
std::jmp_buf landing;

void leaf() { sink = sink + 1; }  // leaf
void pause_briefly() { usleep(20'000); }
void branch(int leaves) {
  for (int i = 0; i < leaves; ++i) leaf();
}

void annotated() {
  push_range("range");
  leaf();
  pop_range();
}

int count_down(int depth) { return depth == 0 ? 0 : 1 + count_down(depth - 1); }

// Its deep calls are tiny, and its outermost is long.
void spread(int depth, bool outermost) {
  for (int i = 0; i < depth; ++i) spread(0, false);
  if (outermost) usleep(20'000);
}

void thrower() { throw 1; }
void jumper() { std::longjmp(landing, 1); }  // NOLINT(cert-err52-cpp)
void escape() {
  try {
    thrower();
  } catch (int) {
    leaf();
  }
  if (setjmp(landing) == 0) jumper();  // NOLINT(cert-err52-cpp)
}

void* in_thread(void* /*unused*/) {
  branch(3);
  return nullptr;
}

// Marks are timed by the real clock, and ranges by the cycle counter.
void marked() { mark("inside"); }

}  // namespace app

int main(int /*count*/, char** arguments) {
  using namespace app;  // NOLINT(google-build-using-namespace)
  const auto asked = [&](const char* name) { return std::strcmp(arguments[1], name) == 0; };
  if (asked("nested")) {
    errno = EDOM;
    branch(2);
    if (errno != EDOM) return 1;
    annotated();
    pause_briefly();
  }
  if (asked("hot")) {
    branch(50'000);
    spread(50'000, true);
  }
  if (asked("escapes")) {
    escape();
    leaf();
  }
  if (asked("deep")) std::printf("%d\n", count_down(1200));
  if (asked("children")) {
    pthread_t thread{};
    pthread_create(&thread, nullptr, in_thread, nullptr);
    pthread_join(thread, nullptr);
    if (fork() == 0) {
      branch(5);
      _exit(0);
    }
    wait(nullptr);
  }
  for (int i = 0; asked("clocks") && i < 100'000; ++i) marked();
}
