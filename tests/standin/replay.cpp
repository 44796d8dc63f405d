// Stands in for a CUDA program. `replay STEP=VALUE...` takes the steps in order; README.md lists them.
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <functional>
#include <span>
#include <thread>

#include "player.h"

namespace {

void subscribe_as_rival(const std::string& library) {
  const auto subscribe =
      reinterpret_cast<decltype(&cuptiSubscribe_v2)>(dlsym(dlopen(library.c_str(), RTLD_NOW), "cuptiSubscribe_v2"));
  const CUpti_CallbackFunc ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  CUpti_SubscriberParams names{CUpti_SubscriberParams_STRUCT_SIZE, "Rival", nullptr, 0};
  CUpti_SubscriberHandle handle = nullptr;
  std::printf("subscribe_status=%d\n", subscribe(&handle, ignore, nullptr, &names));
}

// As event loops do: the signal is blocked except during the wait.
void take_in_sigsuspend(int number) {
  sigset_t blocked, none;
  sigemptyset(&none);
  sigemptyset(&blocked);
  sigaddset(&blocked, number);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  std::raise(number);
  sigsuspend(&none);
}

// Both as the program was linked, and as a library loaded now would find the function.
void print_disposition(int number) {
  for (const auto ask : {&sigaction, reinterpret_cast<decltype(&sigaction)>(dlsym(RTLD_DEFAULT, "sigaction"))}) {
    struct sigaction action{};
    ask(number, nullptr, &action);
    std::puts(action.sa_handler == SIG_DFL ? "default" : "handled");
  }
}

void control_cupti(const char* function, const std::string& number) {
  reinterpret_cast<void (*)(int)>(dlsym(standin::loaded_cupti(), function))(std::stoi(number));
}

void take_step(const std::string& name, const std::string& value, standin::Variation& variation) {
  using Text = const std::string&;
  const std::map<std::string, std::function<void(Text)>> steps = {
      {"play", [&](Text path) { standin::Player(variation).play(path); }},
      {"device", [&](Text number) { variation.device = std::stoul(number); }},
      {"shift_correlations", [&](Text number) { variation.correlation_shift += std::stoul(number); }},
      {"drop", [&](Text count) { variation.kernels_to_drop = std::stoi(count); }},
      {"omit", [&](Text count) { variation.kernels_to_omit = std::stoi(count); }},
      {"untimed", [&](Text count) { variation.kernels_without_times = std::stoi(count); }},
      {"hang", [&](Text count) { variation.kernels_never_to_finish = std::stoi(count); }},
      {"invalid", [&](Text count) { variation.kernels_to_spoil = std::stoi(count); }},
      {"host_first", [&](Text count) { variation.graphs_begun_on_host = std::stoi(count); }},
      {"current", [&](Text id) { variation.current_context = std::stoul(id); }},
      {"starve", [](Text count) { control_cupti("standin_starve", count); }},
      {"fail_flushes", [](Text result) { control_cupti("standin_fail_flushes", result); }},
      {"fatal", [](Text result) { control_cupti("standin_fail_fatally", result); }},
      {"subscribe", subscribe_as_rival},
      {"sleep", [](Text ms) { std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(ms))); }},
      {"sigsuspend", [](Text number) { take_in_sigsuspend(std::stoi(number)); }},
      {"disposition", [](Text number) { print_disposition(std::stoi(number)); }},
      {"_exit", [](Text status) { _exit(std::stoi(status)); }},
      {"become_sleep", [](Text seconds) { execlp("sleep", "sleep", seconds.c_str(), nullptr); }},
      {"raise", [](Text number) { std::raise(std::stoi(number)); }},
  };
  steps.at(name)(value);
}

}  // namespace

int main(int argc, char** argv) {
  standin::Variation variation;
  for (const std::string step : std::span(argv + 1, argc - 1)) {
    try {
      take_step(step.substr(0, step.find('=')), step.substr(step.find('=') + 1), variation);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "replay: bad step %s: %s\n", step.c_str(), error.what());
      return 2;
    }
  }
}
