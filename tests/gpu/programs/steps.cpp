#include "steps.h"

#include <chrono>
#include <filesystem>
#include <sstream>
#include <thread>

namespace {

const auto kStarted = std::chrono::steady_clock::now();

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, ',');) parts.push_back(part);
  return parts;
}

void sleep_ms(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

void sleep_until_ms(int since_start) {
  std::this_thread::sleep_until(kStarted + std::chrono::milliseconds(since_start));
}

// Hands control to the test, which creates the file.
void await_file(const std::string& name) {
  std::printf("awaiting %s\n", name.c_str());
  while (!std::filesystem::exists(name)) sleep_ms(2);
}

// The first item is the number of times.
void repeat(const std::vector<std::string>& items) {
  for (int left = std::stoi(items.at(0)); left > 0; --left) run_steps({items.begin() + 1, items.end()});
}

Steps all_steps() {
  Steps steps = {{"sleep", sleep_ms}, {"until", sleep_until_ms}, {"await", await_file}, {"repeat", repeat}};
  for (const auto group : {kernel_steps, counted_steps, memory_steps, stream_steps, per_thread_stream_steps,
                           graph_steps, process_steps, profiler_steps})
    steps.merge(group());
  return steps;
}

}  // namespace

Step::Step(void (*function)()) : run([=](const std::string&) { function(); }) {}
Step::Step(void (*function)(int)) : run([=](const std::string& value) { function(std::stoi(value)); }) {}
Step::Step(void (*function)(const std::string&)) : run(function) {}
Step::Step(void (*function)(const std::vector<std::string>&))
    : run([=](const std::string& value) { function(split_at_commas(value)); }) {}

void run_steps(const std::vector<std::string>& steps) {
  static const Steps known = all_steps();
  for (const std::string& step : steps) {
    const size_t equals = step.find('=');
    const auto found = known.find(step.substr(0, equals));
    if (found == known.end()) {
      std::fprintf(stderr, "unknown step: %s\n", step.c_str());
      std::exit(2);
    }
    found->second.run(equals == std::string::npos ? "" : step.substr(equals + 1));
  }
}

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // many scenarios end without flushing
  run_steps({argv + 1, argv + argc});
}
