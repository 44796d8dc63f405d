#include "record/away/delivery.h"

#include <poll.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"

namespace warpglass::record {
namespace {

std::string with_host(std::string pattern, const std::string& host) {
  for (size_t at = 0; (at = pattern.find('%', at)) != std::string::npos;) {
    const std::string filled = pattern.substr(at, 2) == "%h" ? as_pattern(host) : pattern.substr(at, 2);
    pattern.replace(at, 2, filled);
    at += filled.size();
  }
  return pattern;
}

}  // namespace

Delivery::Delivery(const Options& options, const std::string& host)
    : force_(options.force), name_(with_host(options.output, host), getpid()), first_(claim()) {}

Delivery::~Delivery() {
  if (first_) first_->discard();
}

OutputFile Delivery::claim() {
  for (;;) {
    const std::string path = name_.path(++number_);
    if (auto file = OutputFile::create(path, force_ && !name_.numbered(), std::nullopt)) return *file;
    if (!name_.numbered() && number_ == 1) refuse_taken_name(path, force_);
  }
}

std::string Delivery::folder() const {
  const std::filesystem::path first = std::filesystem::absolute(name_.path(number_));
  return std::filesystem::is_other(first) ? std::filesystem::temp_directory_path() : first.parent_path();
}

void Delivery::take(const std::function<std::string()>& read) {
  OutputFile file = first_ ? *std::exchange(first_, std::nullopt) : claim();
  try {
    for (std::string block; file.write_error() == 0 && !(block = read()).empty();) {
      while (!file.append(block, false)) poll(nullptr, 0, 5);
    }
  } catch (const Error&) {
    file.discard();
    throw;
  }
  file.finish([] { return std::string(); });
  std::optional<OutputFile::Result> result;
  while (!(result = file.result())) poll(nullptr, 0, 1);
  if (result->problem.empty()) return reports_.push_back(result->path);
  file.discard();
  if (file.write_error() == 0) throw Error("{}", result->problem);
  std::error_code ignored;
  if (std::filesystem::is_regular_file(result->path, ignored))
    unlink(result->path.c_str());  // the whole is still there
  throw Error("cannot write {}: {}", name_.path(number_), errno_text(file.write_error()));
}

}  // namespace warpglass::record
