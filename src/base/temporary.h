// Files and folders in $TMPDIR that only their owner can read, and that do not outlive the program.
#pragma once

#include <csignal>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace warpglass {

// Holds back the signals that ask a program to end, so that it can clean up first.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  // Throws if one has come. It is delivered when this object goes.
  void check() const;

 private:
  sigset_t before_{};
};

// It has no name, so the system removes it however the program ends.
class TemporaryFile {
 public:
  // `while_named` may open the empty file by its path, for a library that takes nothing else.
  explicit TemporaryFile(const std::function<void(const std::string&)>& while_named = {});

  void append(std::string_view bytes);
  void read(uint64_t offset, void* target, size_t size) const;
  uint64_t size() const { return size_; }
  // Opens it again, in this process.
  std::string path() const;

 private:
  Descriptor file_;
  uint64_t size_ = 0;
};

// Removed with all that it holds. It holds back no signal, so a program may be started while it lives.
class PrivateFolder {
 public:
  enum class Path : uint8_t { kAny, kPlain };  // kPlain: short enough for a socket, and safe in lists and scripts

  explicit PrivateFolder(Path path = Path::kAny);
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// For a library that needs several files by name. Long work must call check() now and then.
class TemporaryFolder : public HeldSignals, public PrivateFolder {};

[[noreturn]] void refuse_temporary_space(int error);

}  // namespace warpglass
