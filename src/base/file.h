#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace warpglass {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Returns 0, or the errno of the write that failed.
int write_all(int fd, std::string_view bytes);

// Fewer than `size` bytes come back at the end of the file or at an unreadable block.
std::string read_at(int fd, uint64_t offset, size_t size);

// The whole of a small file, such as those in /proc.
std::optional<std::string> read_file(const std::string& path);

// The path of the program that a shell would run for this name.
std::optional<std::string> find_program(const std::string& name);

}  // namespace warpglass
