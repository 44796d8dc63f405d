// What the runtime in a checked process says to `warpglass check`. Each message has a connection of its own, so the
// program holds no descriptor of ours between calls.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace warpglass::check {

constexpr const char* kRuntimeFile = "libwarpglass_check.so";
constexpr const char* kSocketVariable = "WARPGLASS_CHECK_SOCKET";
constexpr const char* kToolsVariable = "WARPGLASS_CHECK_TOOLS";
constexpr const char* kGuardsOnlyVariable = "WARPGLASS_CHECK_GUARDS_ONLY";

// Each begins with its topic, and the pid and random token of its process. The fields below follow.
enum class Topic : uint8_t {
  kContext,    // with a descriptor of its Log
  kStack,      // id, then for each frame: binary, offset; or for Python: "", line, file, function
  kKernel,     // id, symbol, its about text or ""
  kAllocated,  // first slot, slots, address, bytes, stack
  kFreed,      // slot, stack
  kHostFault,  // Kind, stack, detail, address, bytes, slot
  kGpuFault,   // the error, the Log's number, stack
  kGap,        // a sentence
  kRewrite,    // binary; for PTX, then machine code: Packing, unpacked size, bytes. Answered by checked PTX or ""
  kRejected,   // the driver's log for the last of those
  kSymbol,     // a binary and a function; answered by its address there, or 0
  kLastError,  // at exit: the name of the error that the runtime library holds, or ""
  kExport,     // slot, an IPC handle, with a descriptor of the memory
  kImport,     // an IPC handle; answered by that descriptor
};

enum class Packing : uint8_t { kNone, kLz4, kZstd };

class Message {
 public:
  Message() = default;
  explicit Message(std::string bytes) : bytes_(std::move(bytes)) {}

  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  Message& operator<<(Number number) {
    const auto wide = static_cast<uint64_t>(number);
    bytes_.append(reinterpret_cast<const char*>(&wide), sizeof wide);
    return *this;
  }
  Message& operator<<(std::string_view text) {
    *this << text.size();
    bytes_.append(text);
    return *this;
  }

  // Past the end these give 0 and "".
  uint64_t number() {
    uint64_t value = 0;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  std::string text() { return std::string(take(number())); }
  bool is_read() const { return read_ == bytes_.size(); }

  // Then says that no more will come. `descriptor` goes along unless it is -1.
  bool send(int socket, int descriptor = -1) const {
    for (size_t sent = 0; sent < bytes_.size();) {
      Envelope envelope(const_cast<char*>(bytes_.data()) + sent, bytes_.size() - sent);
      if (sent == 0 && descriptor >= 0) {
        cmsghdr* control = CMSG_FIRSTHDR(&envelope.header);
        control->cmsg_len = CMSG_LEN(sizeof descriptor);
        control->cmsg_level = SOL_SOCKET;
        control->cmsg_type = SCM_RIGHTS;
        std::memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
      } else {
        envelope.header.msg_controllen = 0;
      }
      const ssize_t count = sendmsg(socket, &envelope.header, MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return false;
      sent += count < 0 ? 0 : count;
    }
    return shutdown(socket, SHUT_WR) == 0;
  }

  // Empty if the connection failed. Sets `descriptor` if one came along.
  static Message receive(int socket, int& descriptor) {
    Message message;
    std::array<char, 16384> buffer;
    while (true) {
      Envelope envelope(buffer.data(), buffer.size());
      const ssize_t count = recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return count == 0 ? std::move(message) : Message();
      if (const cmsghdr* control = CMSG_FIRSTHDR(&envelope.header))
        std::memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
      message.bytes_.append(buffer.data(), count);
    }
  }

 private:
  struct Envelope {
    Envelope(char* data, size_t size) : part{data, size} {
      header.msg_iov = &part;
      header.msg_iovlen = 1;
      header.msg_control = control.data();
      header.msg_controllen = control.size();
    }
    iovec part;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{};
  };

  std::string_view take(uint64_t size) {
    const std::string_view taken = std::string_view(bytes_).substr(read_, size);
    read_ += taken.size();
    return taken;
  }

  std::string bytes_;
  size_t read_ = 0;
};

}  // namespace warpglass::check
