// Stands for the collector: sends `record` the events of `--source` that standard input spells, and prints "ok" for
// each.
//
//   cubin CRC PATH                          samples CRC SYMBOL OFFSET REASON COUNT
//   totals SAMPLES DROPPED                  counts CRC SYMBOL OFFSET COUNT... (eight; -1 if not counted)
//   launch SYMBOL BLOCKS COUNTED            window OPEN
#include <sys/mman.h>

#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <string>

#include "spool/events.h"
#include "spool/handshake.h"
#include "spool/layout.h"

namespace {

using namespace warpglass::spool;  // NOLINT(google-build-using-namespace)

Spool& attach() {
  const int file = static_cast<int>(syscall(SYS_memfd_create, "spool", 0));
  if (ftruncate(file, sizeof(Spool)) != 0) std::abort();
  auto* spool = static_cast<Spool*>(mmap(nullptr, sizeof(Spool), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  spool->protocol = kProtocol;

  Request request{Request::kAttachFile, -1};
  iovec part{&request, sizeof request};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof file)> control{};
  msghdr message{nullptr, 0, &part, 1, control.data(), control.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = {CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  const sockaddr_un address = socket_address(std::getenv(kSocketVariable));
  const int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  if (connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      sendmsg(connection, &message, 0) < 0) {
    std::abort();
  }
  return *spool;
}

Spool& shared = attach();

// Each event gets a chunk of its own, which is never used again.
template <class Event>
void emit(const Event& event, std::string_view text = {}) {
  const uint64_t index = shared.next_sequence++;
  const EventHeader header{kTypeOf<Event>, sizeof event, static_cast<uint32_t>(text.size()), now()};
  const size_t fixed_size = sizeof header + padded(sizeof event);
  char* data = shared.data.at(index).data();
  std::memcpy(data, &header, sizeof header);
  std::memcpy(data + sizeof header, &event, sizeof event);
  text.copy(data + fixed_size, text.size());
  Chunk& chunk = shared.chunks[index];
  chunk.sequence = index;
  chunk.lane = 0;
  chunk.thread = getpid();
  chunk.published_bytes = fixed_size + padded(text.size());
  chunk.state = ChunkState::kSealed;
  shared.chunks_touched = index + 1;
}

template <class Value>
Value next(std::istream& words) {
  Value value{};
  words >> value;
  return value;
}

uint32_t named(Named kind, const std::string& name) {
  static std::map<std::pair<Named, std::string>, uint32_t> ids;
  const auto [known, is_new] = ids.try_emplace({kind, name}, ids.size() + 1);
  if (is_new) emit(Name{kind, known->second}, name);
  return known->second;
}

CodeAddress address(std::istream& words) {
  return {next<uint64_t>(words), named(Named::kFunction, next<std::string>(words)), next<uint64_t>(words)};
}

void send_cubin(std::istream& words) {
  const auto crc = next<uint64_t>(words);
  std::string path;
  std::getline(words >> std::ws, path);
  std::ifstream file(path, std::ios::binary);
  const std::string image(std::istreambuf_iterator<char>(file), {});
  for (size_t at = 0; at < image.size(); at += kMaxEventText) {
    emit(CubinPiece{crc, at, image.size()}, std::string_view(image).substr(at, kMaxEventText));
  }
}

void send_launch(std::istream& words, int64_t time) {
  static uint32_t correlation = 0;
  const auto symbol = next<std::string>(words);
  emit(Call{time, time, named(Named::kCall, "cudaLaunchKernel"), ++correlation});
  emit(Kernel{{time, time + 1, 0, 0, 0, 1, 1, correlation},
              named(Named::kKernel, symbol),
              {next<int32_t>(words), 1, 1},
              {32, 1, 1}});
  if (next<bool>(words)) emit(CountedLaunch{time, time, named(Named::kFunction, symbol), 0.5, correlation});
}

void obey(std::istream& words) {
  const int64_t time = now();
  const auto verb = next<std::string>(words);
  const auto number = [&] { return next<uint64_t>(words); };
  if (verb == "cubin") {
    send_cubin(words);
  } else if (verb == "samples") {
    emit(PcSamples{time, time, address(words), named(Named::kStallReason, next<std::string>(words)),
                   next<uint32_t>(words)});
  } else if (verb == "counts") {
    emit(InstructionCounts{time, time, address(words), number(), number(), number(), number(), number(), number(),
                           number(), number()});
  } else if (verb == "totals") {
    emit(SamplingTotals{time, time + 1000, 8192, number(), number()});
  } else if (verb == "launch") {
    send_launch(words, time);
  } else if (verb == "window") {
    emit(WindowEdge{next<bool>(words)});
  }
  if (!words) std::abort();
}

}  // namespace

int main() {
  emit(CudaStarted{13000, 0});
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    obey(words);
    std::cout << "ok\n" << std::flush;
  }
  shared.exiting = true;
}
