#include "record/remote/ssh.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "record/launch/child.h"
#include "record/launch/shell_words.h"

namespace warpglass::record {
namespace {

constexpr const char* kSshVariable = "WARPGLASS_SSH";

size_t colon_after_host(std::string_view text) {
  const size_t bracket = text.find('[');
  return text.find(':', bracket < text.find(':') ? text.find(']', bracket) : 0);
}

}  // namespace

RemotePlace RemotePlace::parse(std::string_view text) {
  const size_t colon = colon_after_host(text);
  RemotePlace place{std::string(text.substr(0, colon)), colon == text.npos ? "" : std::string(text.substr(colon + 1))};
  std::erase_if(place.destination, [](char c) { return c == '[' || c == ']'; });
  // The user's configuration may put the name into a shell command.
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c > 127 ||
           std::string_view("._-@:%+").find(static_cast<char>(c)) != std::string::npos;
  };
  const std::string host = place.host();
  if (host.empty() || host[0] == '-' || text[0] == '-' || !std::ranges::all_of(place.destination, is_plain) ||
      place.path.starts_with("//")) {
    throw Error("'{}' is not a server; write user@server, or a name from ssh's configuration", text);
  }
  if (place.path == "~" || place.path.starts_with("~/")) place.path[0] = '.';
  return place;
}

bool RemotePlace::is_one(const std::string& word) {
  std::error_code ignored;
  const size_t colon = colon_after_host(word);
  return colon != std::string::npos && colon > 0 && colon < word.find('/') && !std::filesystem::exists(word, ignored);
}

std::string RemotePlace::host() const { return destination.substr(destination.rfind('@') + 1); }

std::string for_any_shell(std::string_view script) {
  std::string format;
  for (const char c : script) {
    const bool is_plain =
        std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view(" /._=:,+").find(c) != std::string::npos;
    format += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
  }
  return fmt::format(R"sh(exec sh -c 'eval "$(printf "{}")"')sh", format);
}

Ssh::Ssh(std::string destination) : destination_(std::move(destination)) {
  const char* given = std::getenv(kSshVariable);
  words_ = split_shell_words(given == nullptr ? "" : given, kSshVariable);
  if (words_.empty()) words_.emplace_back("ssh");
  const std::string settings = output_of(with({"-G"}), Child::kNothing).text;
  const auto has = [&](const char* setting) { return settings.find(setting) != std::string::npos; };
  std::vector<std::string> options = {"RemoteCommand=none", "ClearAllForwardings=yes"};
  if (has("\nserveraliveinterval 0\n")) options.emplace_back("ServerAliveInterval=30");
  if (!has("\ncontrolpath ")) {
    control_.emplace(PrivateFolder::Path::kPlain);
    // If we are killed, the connection ends by itself.
    options.insert(options.end(),
                   {"ControlMaster=auto", "ControlPersist=20", "ControlPath=" + control_->path() + "/s"});
  }
  for (const std::string& option : options) words_.insert(words_.end(), {"-o", option});
}

Ssh::~Ssh() {
  try {
    if (control_) output_of(with({"-O", "exit"}), Child::kNothing);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it ends by itself
  }
}

std::vector<std::string> Ssh::with(const std::vector<std::string>& options) const {
  std::vector<std::string> words = words_;
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), {"--", destination_});
  return words;
}

std::vector<std::string> Ssh::running(std::string_view script) const {
  std::vector<std::string> words = with({"-T"});
  words.push_back(for_any_shell(script));
  return words;
}

std::vector<std::string> Ssh::forwarding(int port) const { return with({"-W", fmt::format("127.0.0.1:{}", port)}); }

}  // namespace warpglass::record
