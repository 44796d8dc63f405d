// Does what each line of standard input says, and then prints "ok". A line is a verb and perhaps an argument.
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static void obey(char* line);

static nvtxRangeId_t started;
static FILE* to_child;
static FILE* from_child;

static void push(void) { nvtxRangePushA(argument); }
static void pop(void) { nvtxRangePop(); }
static void whole(void) { range(argument); }
static void start(void) { started = nvtxRangeStartA(argument); }
static void end(void) { nvtxRangeEnd(started); }
static void mark(void) { nvtxMarkA(argument); }
static void pid(void) { printf("pid %d\n", getpid()); }
static void die(void) { raise((int)number_argument()); }
static void leave(void) { _exit((int)number_argument()); }

static void burst(void) {
  for (long i = number_argument(); i > 0; --i) range("burst");
}

// Each range takes over a byte of the report, whereas those of `burst` shrink to almost nothing on a steady clock.
static void heavy(void) {
  nvtxEventAttributes_t event = named("burst");
  event.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
  uint64_t state = 1;
  for (long i = number_argument(); i > 0; --i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    event.payload.ullValue = state >> 55;
    nvtxRangePushEx(&event);
    nvtxRangePop();
  }
}

static void obey_all(FILE* input, FILE* answers) {
  for (char line[256]; fgets(line, sizeof line, input) != NULL; fflush(answers)) {
    obey(line);
    fputs("ok\n", answers);
  }
}

// Passes the rest of the line to a child, which is forked the first time.
static void child(void) {
  if (to_child == NULL) {
    int orders[2];
    int answers[2];
    REQUIRE(pipe(orders) == 0 && pipe(answers) == 0);
    if (fork() == 0) {
      close(orders[1]);
      obey_all(fdopen(orders[0], "r"), fdopen(answers[1], "w"));
      exit(0);
    }
    close(answers[1]);
    to_child = fdopen(orders[1], "w");
    from_child = fdopen(answers[0], "r");
  }
  fprintf(to_child, "%s\n", argument);
  fflush(to_child);
  char answer[8];
  if (fgets(answer, sizeof answer, from_child) == NULL) wait(NULL);
}

static void obey(char* line) {
  static const Scenario kVerbs[] = {SCENARIO(push),  SCENARIO(pop),   SCENARIO(whole), SCENARIO(start),
                                    SCENARIO(end),   SCENARIO(mark),  SCENARIO(pid),   SCENARIO(die),
                                    SCENARIO(leave), SCENARIO(burst), SCENARIO(heavy), SCENARIO(child)};
  char* rest = strsep(&line, "\n");
  char* verb = strsep(&rest, " ");
  REQUIRE(run_scenario(kVerbs, COUNT_OF(kVerbs), rest == NULL ? 2 : 3, (char*[]){NULL, verb, rest}) == 0);
}

int main(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  obey_all(stdin, stdout);
  if (to_child != NULL) fclose(to_child);
  wait(NULL);
  return 0;
}
