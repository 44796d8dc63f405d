// Plays an OpenACC runtime that reports all that the specification has, which GCC's does not. It is written against
// GCC's copy of the specification's header where there is one, so that the collector's own layouts are checked.
#if __has_include(<acc_prof.h>)
#include <acc_prof.h>
#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>

static acc_prof_callback callbacks[acc_ev_last];

static void add(acc_event_t event, acc_prof_callback callback, acc_register_t how) {
  if (how == acc_reg) callbacks[event] = callback;
}

static void send(int event, int line, acc_event_info about) {
  acc_prof_info context = {.event_type = event, .src_file = "/src/solver.f90", .line_no = line};
  context.valid_bytes = line > 0 ? sizeof context : offsetof(acc_prof_info, src_file);
  if (callbacks[event] != NULL) callbacks[event](&context, &about, NULL);
}

static void pair(int start, int line, acc_event_info about) {
  send(start, line, about);
  send(start + 1, line, about);
}

static acc_event_info moving(size_t bytes) {
  return (acc_event_info){.data_event = {.valid_bytes = sizeof(acc_data_event_info), .var_name = "u", .bytes = bytes}};
}

int main(void) {
  void* tool = dlopen(getenv("ACC_PROFLIB"), RTLD_NOW);
  void (*start)(acc_prof_reg, acc_prof_reg, acc_prof_lookup_func) = dlsym(tool, "acc_register_library");
  start(add, NULL, NULL);

  const acc_event_info other = {.other_event = {.valid_bytes = sizeof(acc_other_event_info)}};
  const acc_event_info kernel = {
      .launch_event = {.valid_bytes = sizeof(acc_launch_event_info), .kernel_name = "relax_20_gpu", .num_gangs = 8}};
  pair(acc_ev_device_init_start, 0, other);
  send(acc_ev_enter_data_start, 10, other);
  send(acc_ev_alloc, 10, moving(1));
  pair(acc_ev_enqueue_upload_start, 10, moving(4000));
  pair(acc_ev_enqueue_upload_start, 10, moving(5000000000));
  send(acc_ev_enter_data_end, 10, other);
  send(acc_ev_compute_construct_start, 20, other);
  pair(acc_ev_enqueue_launch_start, 20, kernel);
  send(acc_ev_wait_start, 20, other);  // with no end
  send(acc_ev_compute_construct_end, 20, other);
  send(acc_ev_update_end, 30, other);  // with no start
  send(acc_ev_exit_data_start, 40, other);
  pair(acc_ev_enqueue_download_start, 40, moving(800));
  pair(acc_ev_wait_start, 40, other);
  send(acc_ev_exit_data_end, 40, other);
  pair(acc_ev_device_shutdown_start, 0, other);
}
#else
int main(void) { return 77; }
#endif
