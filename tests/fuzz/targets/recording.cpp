// What `record` reads from the program, which can write anything: its spool, and requests on the socket.
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "fuzz/target.h"
#include "record/process_set.h"
#include "record/window_keeper.h"
#include "spool/mpi_events.h"
#include "support/hostile_report.h"

namespace warpglass::fuzz {
namespace {

using namespace spool;  // NOLINT(google-build-using-namespace)
using namespace std::string_literals;

constexpr int64_t kEnd = kSecond;

// Set before a session's members start their writer, which reads the clock, and only once, since the writer of an
// earlier input may still be running.
struct StartedClock {
  StartedClock() { [[maybe_unused]] static const int64_t origin = clock_origin = clock_ns(CLOCK_MONOTONIC) - kEnd; }
};

// `record` without a program. The fuzzer's process stands for that.
class Session {
 public:
  explicit Session(bool paused) : options_(options_for(paused)) {
    if (ftruncate(file_.get(), sizeof(Spool)) != 0) std::abort();
    put(0, bytes_of(kProtocol));
  }

  void put(size_t offset, std::string_view bytes) {
    if (pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) < 0) std::abort();
  }
  void attach() { take({{Request::kAttachFile}, getpid(), Descriptor(dup(file_.get()))}); }
  void take(record::Arrival arrival) {
    arrival.request.segment = -1;  // any other could be a stranger's
    const bool attaches =
        arrival.request.kind == Request::kAttachFile || arrival.request.kind == Request::kAttachSegment;
    attaches ? processes_.attach(arrival) : windows_.command(std::move(arrival));
    windows_.step();
  }

  // Whatever was read, the reports are sound.
  void finish() {
    processes_.drain();
    const int64_t end = router_.facts().end_ns = now();
    processes_.close_program({}, end - 1);
    windows_.close_all(end);
    windows_.finish_all();
    for (; windows_.writing(); std::this_thread::yield()) {
      for (const record::OutputFile::Result& result : windows_.take_finished()) {
        const report::Report report(std::vector{result.path});
        testing::check_promises(report);
        for (const report::Warning& warning : report.warnings())
          testing::insist(warning.code != "damaged", "`record` writes only what the reader accepts");
        unlink(result.path.c_str());
      }
    }
  }

 private:
  static record::Options options_for(bool paused) {
    record::Options options{.output = "run", .force = true, .windows = {.paused = paused, .max_captures = 3}};
    options.measuring.counters = {std::string(kDurationCounter), std::string(kInstructionCounter)};
    for (const std::string& name : options.measuring.counters) options.plan.counters.push_back({name, "", true});
    return options;
  }

  const StartedClock clock_;
  const record::Options options_;
  const Descriptor file_{memfd_create("spool", 0)};
  record::Router router_{options_, getpid()};
  record::RunContext run_{options_, router_};
  record::ProcessSet processes_{run_, getpid(), "program"};
  record::WindowKeeper windows_{options_.windows, run_, processes_};
};

constexpr auto kBodySizes = []<class... Events>(const std::variant<Events...>*) {
  return std::array{static_cast<uint16_t>(sizeof(Events))...};
}(static_cast<const AnyEvent*>(nullptr));

// Events: a type, a lane, a body and a text. A type that is none stands for raw bytes.
void read_spool(std::string_view input) {
  constexpr size_t kLanes = 2;
  const std::string bytes = without_slashes(input);
  std::array<std::string, kLanes> lanes;
  int64_t time = 0;
  for (Input in(bytes); !in.empty();) {
    const auto type = in.number<uint8_t>();
    std::string& lane = lanes[in.number<uint8_t>() % kLanes];
    if (type >= kBodySizes.size()) {
      lane += in.sized();
      continue;
    }
    std::string body(in.bytes(kBodySizes[type]));
    const std::string_view text = in.sized();
    body.resize(padded(kBodySizes[type]));
    lane += bytes_of(EventHeader{type, kBodySizes[type], static_cast<uint32_t>(text.size()), time}) + body;
    lane.append(text).resize(padded(lane.size()));
    time += type == kTypeOf<TextPart> ? 0 : 100;
  }

  Session session(false);
  session.put(offsetof(Spool, chunks_touched), bytes_of(uint32_t{kLanes}));
  session.put(offsetof(Spool, next_sequence), bytes_of(uint64_t{kLanes}));
  for (uint32_t i = 0; i < kLanes; ++i) {
    const std::string_view data = std::string_view(lanes[i]).substr(0, kChunkBytes);
    const Chunk chunk{ChunkState::kSealed, static_cast<uint32_t>(data.size()), i + 1, i + 1, static_cast<int>(i + 1)};
    session.put(offsetof(Spool, chunks) + i * sizeof chunk, bytes_of(chunk));
    session.put(offsetof(Spool, data) + i * kChunkBytes, data);
  }
  session.attach();
  session.finish();
}

template <class Event>
std::string event(const Event& body, const std::string& text = "") {
  return bytes_of(static_cast<uint8_t>(kTypeOf<Event>), '\0', body) + sized(text);
}

template <class Body>
std::string mpi_call(const Body& body, const std::string& text = "") {
  return event(Enter{1, 0, Paradigm::kMpi}) + event(Leave{0, Paradigm::kMpi}) +
         event(Detail{mpi::kDetailType<Body>, Paradigm::kMpi}, bytes_of(body) + text);
}

Seeds spool_seeds() {
  const GpuWork work{500, 900, 0, 0, 0, 1, 7, 1};
  const std::string cuda = event(Started{1, 0, 2}, "app\0-n\0"s) + event(CudaStarted{13000, 130001}) +
                           event(Device{.sm_count = 132}, "H100") + event(ContextCreated{1, 0}) +
                           event(Name{Named::kKernel, 1}, "_Z1kv") + event(Name{Named::kCall, 1}, "cudaLaunchKernel");
  const std::string launch = event(Call{300, 400, 1, 1}) + event(Kernel{work, 1, {1, 1, 1}, {32, 1, 1}});
  const std::string done = event(Watermark{5000, true});
  const std::string python = event(CodeDefined{1, CodeKind::kPython311, 1}, "f\0a.py\0\x80\0"s) +
                             event(StackDefined{1, 0}, bytes_of(RawFrame{1, 0}));
  const Annotation nccl{.domain = 1, .payload_type = PayloadType::kStructured};
  const std::string fields =
      R"({"NCCL communicator ID":5,"Message size [bytes]":8,"No. of ranks":2,"Rank":0,"Root":0})";
  const CodeAddress address{1, 1, 16};
  Seeds seeds = {
      cuda + event(PlainPush{0}, "step") + launch + event(Pop{0, 0}) + event(Copy{work, 8}) + event(Memset{work, 8}) +
          event(Sync{950, 990, 0, 1, 7, 2, SyncKind::kStream}) + done,
      cuda + event(Allocation{100, 4096, 64, 0, 1, 7, 1, Memory::kDevice}) + event(NodeCreated{5, 0}) +
          event(NodeCloned{6, 5}) + event(Kernel{{500, 900, 6, 1, 0, 1, 7, 1}, 1}) + event(ContextDestroyed{1}) + done,
      cuda + event(Chosen{1, 1, 1, true}) + launch +
          event(Measured{500, 900, 1, 0, 0.5, 0, 0, 0, 1, 1, Method::kSingle}, bytes_of(400.0, 9.0)) + done,
      cuda + event(Name{Named::kDomain, 1}, "NCCL") + event(StructuredPayload{}, fields) +
          event(Push{nccl, 0}, "ncclCommInitRank") + event(Pop{1, 0}) + event(StructuredPayload{}, fields) +
          event(Push{nccl, 0}, "ncclAllReduce") + launch + event(Pop{1, 0}) + done,
      cuda + event(Name{Named::kFunction, 1}, "_Z1kv") +
          event(Name{Named::kStallReason, 1}, "smsp__pcsamp_warps_issue_stalled_wait") +
          event(PcSamples{100, 900, address, 1, 3}) + event(SamplingTotals{100, 900, 32, 3}) +
          event(InstructionCounts{100, 900, address, 1, 32}) + event(CountedLaunch{300, 400, 1, 1.0, 1}) + launch +
          done,
      cuda + python + event(CpuSample{1, 1000, 1, CpuMode::kUser}) +
          event(Wait{100, 200, 1, 1}, bytes_of(RawFrame{1, 0})) +
          event(OperatorBegin{1, 0, 0}, "aten::mm\0\6\2\4\x08\6\2\x08\2"s) + launch + event(OperatorEnd{0}) + done,
      event(Started{1, 0, 2}) +
          event(Name{Named::kSite, 1}, bytes_of(SiteHead{0, 0, Paradigm::kMpi}) + "MPI_Send\0p2p\0\0\0"s) +
          mpi_call(mpi::Initialised{1, 0, 2, 1, 2}) + mpi_call(mpi::Members{}, bytes_of(1, 0)) +
          mpi_call(mpi::Created{3, 1, 2}, "MPI_Comm_split") + mpi_call(mpi::Send{100, 3, 0, 8, 1, 0}) +
          mpi_call(mpi::Posted{1, 9, mpi::kAny, 0, mpi::Mode::kNonBlocking}) +
          mpi_call(mpi::Completed{100, 9, {8, 1, 0}}) +
          mpi_call(mpi::Collective{100, 1, 0, 0, 8, 8, 0, mpi::Mode::kBlocking, {"bcast"}}),
      event(WindowEdge{true}) + event(RangeStart{{}, 1}, "a") + event(TextPart{true}, "lo") + event(Mark{}, "ng") +
          event(WindowEdge{false}) + event(RangeEnd{1})};
  for (size_t type = 0; type < kBodySizes.size(); ++type) {
    std::string& seed = seeds.emplace_back(cuda + static_cast<char>(type));
    seed.append(1 + kBodySizes[type], '\0').append(sized("text")).append(done);
  }
  return seeds;
}

// Messages, each on a connection of its own.
void hear_requests(std::string_view input) {
  Session session(true);
  record::Listener listener("socket");
  const sockaddr_un address = socket_address("socket");
  Input in(input);
  for (int i = 0; i < 8 && !in.empty(); ++i) {
    const Descriptor client(socket(AF_UNIX, SOCK_SEQPACKET, 0));
    const std::string_view message = in.sized();
    testing::insist(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
                    "the socket takes connections");
    send(client.get(), message.data(), message.size(), MSG_NOSIGNAL);
    for (record::Arrival& arrival : listener.take_arrivals()) session.take(std::move(arrival));
  }
  session.finish();
}

Seeds request_seeds() {
  std::string all;
  for (const Request::Kind kind : {Request::kAttachFile, Request::kAttachSegment, Request::kStart, Request::kStop})
    all += sized(bytes_of(Request{kind, -1}));
  return {all, all + all};
}

}  // namespace

Targets recording_targets() { return {{"spool", read_spool, spool_seeds}, {"control", hear_requests, request_seeds}}; }

}  // namespace warpglass::fuzz
