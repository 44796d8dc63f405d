#include <gtest/gtest.h>

#include <random>

#include "support/hostile_import.h"
#include "support/scratch_folder.h"

#if WARPGLASS_HAVE_OTF2
#include "formats/export/export.h"
#include "formats/import/otf2/library.h"
#include "support/halo_run.h"
#endif

namespace warpglass::testing {
namespace {

using namespace report;

std::string foreign(const std::string& name) { return WARPGLASS_SOURCE_DIR "/tests/foreign/" + name; }

// Each row as its values that are not NULL, in these columns or all.
std::multiset<std::string> rows_of(const Report& report, const Table& table, ColumnSet wanted = kAllColumns) {
  std::multiset<std::string> rows;
  for (const FrameInfo& info : report.frames(table)) {
    const auto frame = report.read(info);
    for (size_t row = 0; row < frame->rows; ++row) {
      std::string line;
      for (size_t column = 0; column < table.columns.size(); ++column) {
        const int64_t value = frame->column(column)[row];
        if (value == kNull || (wanted >> column & 1) == 0) continue;
        if (!line.empty()) line += ' ';
        line += is_text(table.columns[column].type) ? std::string(frame->text(value)) : std::to_string(value);
      }
      rows.insert(line);
    }
  }
  return rows;
}

TEST(Import, GivesTheSameThroughTemporaryFiles) {
  const std::vector paths = {foreign("kineto.json"), foreign("xla.json"), foreign("phases.json")};
  const auto in_memory = formats::open_run(paths);
  const auto spilled = formats::open_run(paths, {.memory_bytes = 512});
  for (const Table* table : all_tables()) EXPECT_EQ(rows_of(*spilled, *table), rows_of(*in_memory, *table));
}

TEST(Import, ConvertsAnyRunIntoOneReport) {
  const ScratchFolder folder;
  const std::vector output = {folder.path("one.wgr")};
  for (const std::vector<std::string>& paths :
       {std::vector{foreign("kineto.json")}, {foreign("kineto.json"), WARPGLASS_SOURCE_DIR "/tests/golden/v1.wgr"}}) {
    formats::convert_to_report(paths, output[0]);
    const auto direct = formats::open_run(paths);
    const Report converted(output);
    for (const Table* table : all_tables()) {
      if (paths.size() > 1 && (table == &Recordings::kTable || table == &Windows::kTable || table == &Notes::kTable))
        continue;
      EXPECT_EQ(rows_of(converted, *table), rows_of(*direct, *table)) << table->name;
    }
    EXPECT_EQ(converted.warnings().size(), direct->warnings().size());
  }
  EXPECT_THROW(formats::convert_to_report(output, output[0]), Error);
}

std::string mutated(std::string bytes, std::mt19937& random) {
  static const std::vector<std::string> kPieces = {
      "\"", ",", "\\", "{", "}", "[", "]", "\n", ".", "-", " ", "(", "null", "e99", "9223372036854775807", {'\0'}};
  for (size_t changes = 1 + random() % 4; changes > 0; --changes) {
    const size_t at = random() % bytes.size();
    const std::string piece =
        random() % 3 == 0 ? bytes.substr(random() % bytes.size(), random() % 60) : kPieces[random() % kPieces.size()];
    bytes.replace(at, random() % 3, piece);
  }
  return random() % 8 == 0 ? bytes.substr(0, random() % bytes.size()) : bytes;
}

TEST(Import, SurvivesMutatedFiles) {
  std::mt19937 random(1);
  for (const char* name : {"kineto.json", "xla.json", "phases.json", "ncu-details.csv", "ncu-raw.csv",
                           "nvprof-trace.csv", "nvprof-metrics.csv", "nvprof-metrics.log", "nvprof-summary.log"}) {
    const std::string clean = read_file(foreign(name)).value();
    int accepted = 0;
    for (int round = 0; round < 60; ++round) accepted += import_anything(mutated(clean, random)) ? 1 : 0;
    EXPECT_GT(accepted, 10) << name;
  }
}

#if WARPGLASS_HAVE_OTF2

// Rank 1 is the first location. It sends twice with one tag, and rank 0 completes its receives in the other order.
void write_events(OTF2_Archive* archive) {
  OTF2_Archive_OpenEvtFiles(archive);
  OTF2_EvtWriter* sender = OTF2_Archive_GetEvtWriter(archive, 0);
  OTF2_EvtWriter_Enter(sender, nullptr, 1000, 0);
  OTF2_EvtWriter_MpiSend(sender, nullptr, 1010, 0, 0, 5, 100);
  OTF2_EvtWriter_MpiSend(sender, nullptr, 1020, 0, 0, 5, 200);
  OTF2_EvtWriter_MpiSend(sender, nullptr, 1030, 0, 0, 6, 300);
  OTF2_EvtWriter_Enter(sender, nullptr, 1040, 1);
  OTF2_EvtWriter_MpiCollectiveBegin(sender, nullptr, 1040);
  OTF2_EvtWriter_MpiCollectiveEnd(sender, nullptr, 1050, OTF2_COLLECTIVE_OP_BCAST, 0, 1, 8, 16);
  OTF2_EvtWriter_Leave(sender, nullptr, 1050, 1);
  OTF2_EvtWriter* receiver = OTF2_Archive_GetEvtWriter(archive, 1);
  OTF2_EvtWriter_MpiIrecvRequest(receiver, nullptr, 1001, 1);
  OTF2_EvtWriter_MpiIrecvRequest(receiver, nullptr, 1002, 2);
  OTF2_EvtWriter_MpiIrecv(receiver, nullptr, 1025, 1, 0, 5, 200, 2);
  OTF2_EvtWriter_MpiIrecv(receiver, nullptr, 1026, 1, 0, 5, 100, 1);
  OTF2_EvtWriter* stream = OTF2_Archive_GetEvtWriter(archive, 2);
  OTF2_EvtWriter_Enter(stream, nullptr, 1060, 2);
  OTF2_EvtWriter_Leave(stream, nullptr, 1070, 2);
  for (OTF2_EvtWriter* writer : {sender, receiver, stream}) OTF2_Archive_CloseEvtWriter(archive, writer);
  OTF2_Archive_CloseEvtFiles(archive);
}

void write_definitions(OTF2_GlobalDefWriter* out) {
  OTF2_GlobalDefWriter_WriteClockProperties(out, 500'000'000, 1000, 100, OTF2_UNDEFINED_TIMESTAMP);
  OTF2_StringRef id = 0;
  for (const char* text : {"main", "MPI_Bcast", "scale", "node", "CUDA[3:7]", "world"}) {
    OTF2_GlobalDefWriter_WriteString(out, id++, text);
  }
  id = 0;
  for (const OTF2_Paradigm paradigm : {OTF2_PARADIGM_COMPILER, OTF2_PARADIGM_MPI, OTF2_PARADIGM_CUDA}) {
    OTF2_GlobalDefWriter_WriteRegion(out, id, id, id, id, OTF2_REGION_ROLE_FUNCTION, paradigm, 0, id, 0, 0);
    ++id;
  }
  OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, 3, 3, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  for (const uint32_t process : {0, 1}) {
    OTF2_GlobalDefWriter_WriteLocationGroup(out, process, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
    OTF2_GlobalDefWriter_WriteLocation(out, process, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 4, process);
  }
  OTF2_GlobalDefWriter_WriteLocation(out, 2, 4, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, 2, 1);
  const std::array<uint64_t, 2> locations = {1, 0};
  const std::array<uint64_t, 2> ranks = {0, 1};
  OTF2_GlobalDefWriter_WriteGroup(out, 0, 5, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, 2, locations.data());
  OTF2_GlobalDefWriter_WriteGroup(out, 1, 5, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, 2, ranks.data());
  OTF2_GlobalDefWriter_WriteComm(out, 0, 5, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

void write_archive(const std::string& folder, void (*events)(OTF2_Archive*) = write_events) {
  const auto archive = importer::owned<OTF2_Archive_Close>(OTF2_Archive_Open(
      folder.c_str(), "traces", OTF2_FILEMODE_WRITE, 1 << 18, 1 << 18, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
  static const OTF2_FlushCallbacks kAlways{[](auto...) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
  OTF2_Archive_SetFlushCallbacks(archive.get(), &kAlways, nullptr);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive.get());
  write_definitions(OTF2_Archive_GetGlobalDefWriter(archive.get()));
  events(archive.get());
}

TEST(Import, ReadsOtf2) {
  using Rows = std::multiset<std::string>;
  const ScratchFolder folder;
  write_archive(folder.root());
  const auto report = formats::open_run(std::vector{folder.root()});
  EXPECT_TRUE(report->warnings().empty());
  EXPECT_EQ(rows_of(*report, Messages::kTable),
            (Rows{"20 52 1 0 5 100 1 0 1", "40 50 1 0 5 200 1 0 1", "60 1 0 6 300 1 0"}));
  EXPECT_EQ(rows_of(*report, Ranges::kTable, columns({Ranges::end_ns, Ranges::name, Ranges::kind, Ranges::unfinished})),
            (Rows{"200 main function 1", "100 MPI_Bcast mpi 0"}));
  EXPECT_EQ(rows_of(*report, Collectives::kTable), Rows{"80 100 bcast 0 0 2 main/MPI_Bcast 8 16 world 2 1 mpi 1 0"});
  EXPECT_EQ(rows_of(*report, Communicators::kTable), Rows{"1 world 2 0-1"});
  EXPECT_EQ(
      rows_of(*report, Kernels::kTable, columns({Kernels::start_ns, Kernels::name, Kernels::device, Kernels::stream})),
      Rows{"120 scale 3 7"});

  std::filesystem::remove(folder.path("traces/1.evt"));
  EXPECT_EQ(formats::open_run(std::vector{folder.path("traces.otf2")})->warnings().at(0).code, "cut_short");
}

// Each rank is a side of an intercommunicator. Rank 1 cancels the second of three sends, and never completes the third.
void write_between_groups(OTF2_Archive* archive) {
  OTF2_GlobalDefWriter* out = OTF2_Archive_GetGlobalDefWriter(archive);
  for (const uint64_t rank : {0, 1})
    OTF2_GlobalDefWriter_WriteGroup(out, 2 + rank, 5, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, 1, &rank);
  OTF2_GlobalDefWriter_WriteInterComm(out, 1, 3, 3, 2, 0, OTF2_COMM_FLAG_NONE);
  OTF2_Archive_OpenEvtFiles(archive);
  OTF2_EvtWriter* sender = OTF2_Archive_GetEvtWriter(archive, 0);
  for (const uint64_t request : {1, 2, 3})
    OTF2_EvtWriter_MpiIsend(sender, nullptr, 1000 + request, 0, 1, 5, 100 * request, request);
  OTF2_EvtWriter_MpiIsendComplete(sender, nullptr, 1004, 1);
  OTF2_EvtWriter_MpiRequestCancelled(sender, nullptr, 1005, 2);
  OTF2_EvtWriter* receiver = OTF2_Archive_GetEvtWriter(archive, 1);
  OTF2_EvtWriter_MpiRecv(receiver, nullptr, 1010, 0, 1, 5, 100);
  OTF2_EvtWriter_MpiRecv(receiver, nullptr, 1020, 0, 1, 5, 300);
  for (OTF2_EvtWriter* writer : {sender, receiver}) {
    OTF2_EvtWriter_MpiCollectiveBegin(writer, nullptr, 1040);
    OTF2_EvtWriter_MpiCollectiveEnd(writer, nullptr, 1050, OTF2_COLLECTIVE_OP_BCAST, 1,
                                    writer == sender ? OTF2_COLLECTIVE_ROOT_SELF : 0U, 8, 8);
    OTF2_Archive_CloseEvtWriter(archive, writer);
  }
  OTF2_Archive_CloseEvtFiles(archive);
}

TEST(Import, ReadsIntercommunicatorsAndCancelledSendsInOtf2) {
  using Rows = std::multiset<std::string>;
  const ScratchFolder folder;
  write_archive(folder.root(), write_between_groups);
  const auto report = formats::open_run(std::vector{folder.root()});
  EXPECT_EQ(rows_of(*report, Messages::kTable), (Rows{"2 20 1 0 5 100 2 0 1", "6 40 1 0 5 300 2 0 1"}));
  EXPECT_EQ(rows_of(*report, Communicators::kTable), (Rows{"1 world 2 0-1", "2 node 2 0-1 1"}));
  EXPECT_EQ(rows_of(*report, Collectives::kTable, columns({Collectives::group_size, Collectives::root})),
            (Rows{"2 1", "2 1"}));
}

TEST(Import, LeavesOutAnOtf2LocationWhoseMappingsCannotBeRead) {
  const ScratchFolder folder;
  write_archive(folder.root(), [](OTF2_Archive* archive) {
    write_events(archive);
    OTF2_Archive_OpenDefFiles(archive);
    OTF2_DefWriter* out = OTF2_Archive_GetDefWriter(archive, 2);
    for (const std::array<uint32_t, 3>& regions : {std::array{1U, 2U, 0U}, std::array{1U, 0U, 2U}}) {
      const auto ids = importer::owned<OTF2_IdMap_Free>(OTF2_IdMap_CreateFromUint32Array(3, regions.data(), false));
      OTF2_DefWriter_WriteMappingTable(out, OTF2_MAPPING_REGION, ids.get());
    }
    OTF2_Archive_CloseDefWriter(archive, out);
    OTF2_Archive_CloseDefFiles(archive);
  });
  const auto report = formats::open_run(std::vector{folder.root()});
  EXPECT_EQ(report->warnings().at(0).code, "cut_short");
  EXPECT_TRUE(rows_of(*report, Kernels::kTable).empty());
}

// Beside a halo exchange: what MPI's order of matching, OTF2's list of collectives and its communicators cannot tell.
void write_awkward_ranks(Writer& writer) {
  HaloRun{3, 4, [](int64_t rank, int64_t step) { return 5000 * (rank + step); }, 2}.write(writer);
  const auto call = [&](int64_t rank, std::string_view name, int64_t start, int64_t end) {
    writer.add(Ranges::Row{kNull, kNull, start, end, name, "mpi", rank, 9, {}, {}, kNull, {}, "push_pop", 0});
  };
  constexpr int64_t kPair = 1'000'000'000'007;
  writer.add(Communicators::Row{kPair, "pair", 2, "2,0"});
  writer.add(Threads::Row{0, 9, "helper (of 0)"});
  call(0, "MPI_Wait", 50, 60);
  call(0, "MPI_Wait", 60, 70);
  call(0, "MPI_Wait", 70, 70);
  for (const Messages::Row& message :
       std::initializer_list<Messages::Row>{{5, kNull, 2, 0, 3, 11, kNull, kPair, 9},
                                            {10, 70, 2, 0, 3, 22, 70 - 10, kPair, 9, 9},
                                            {20, 60, 2, 0, 3, 33, 50, kPair, 9, 9},
                                            {kNull, 40, 2, 0, 3, 44, kNull, kPair, kNull, 9},
                                            {30, 35, 1, 0, 3, 55, kNull, kPair, 9, 9},
                                            {45, 41, 0, 1, kNull, 0, kNull, kNull, 9, 9}})
    writer.add(message);
  for (const int64_t rank : {0, 2}) {
    const auto collective = [&](int64_t start, int64_t end, std::string_view operation, int64_t root,
                                int64_t sequence) {
      writer.add(Collectives::Row{start,
                                  end,
                                  operation,
                                  rank,
                                  9,
                                  kNull,
                                  kNull,
                                  kNull,
                                  kNull,
                                  {},
                                  8,
                                  kNull,
                                  {},
                                  "pair",
                                  2,
                                  root,
                                  "mpi",
                                  kPair,
                                  sequence});
    };
    collective(100, 110, "bcast", 1, 40);
    collective(110, 110, "iallreduce", kNull, 41);
    collective(120, 120, "neighbor_alltoall", kNull, 42);
    collective(130, 140, "barrier", kNull, 43);
    writer.add(Collectives::Row{
        200, 300, "all_reduce", rank, kNull, 0, 7, 12, kNull, {}, 4, 4, "Float", "1", 128, kNull, "nccl", 1, 5});
    writer.add(Ranges::Row{.start_ns = 400,
                           .end_ns = 500,
                           .name = "acc upload",
                           .kind = "openacc",
                           .process = rank,
                           .thread = 9,
                           .category = "upload",
                           .depth = 0,
                           .site_file = "a.c",
                           .site_line = 12,
                           .moved_bytes = 64});
  }
}

TEST(Import, GetsRanksBackFromOurOtf2) {
  const ScratchFolder folder;
  FileWriter writer(folder.path("run.wgr"));
  write_awkward_ranks(writer);
  writer.finish();
  const Report before(std::vector{folder.path("run.wgr")});
  formats::export_report(before, {"otf2", "", folder.path("out")});
  const auto after = formats::open_run(std::vector{folder.path("out")});
  EXPECT_TRUE(after->warnings().empty());
  for (const auto& [table, wanted] : std::initializer_list<std::pair<const Table*, ColumnSet>>{
           {&Messages::kTable, kAllColumns},
           {&Communicators::kTable, kAllColumns},
           {&Threads::kTable, kAllColumns},
           {&Collectives::kTable, ~columns({Collectives::range, Collectives::range_path})},
           {&Processes::kTable, columns({Processes::rank, Processes::world_size, Processes::max_rss_bytes})},
           {&Ranges::kTable,
            columns({Ranges::start_ns, Ranges::end_ns, Ranges::name, Ranges::kind, Ranges::process, Ranges::thread,
                     Ranges::category, Ranges::site_file, Ranges::site_line, Ranges::moved_bytes})}})
    EXPECT_EQ(rows_of(*after, *table, wanted), rows_of(before, *table, wanted)) << table->name;
}

TEST(Import, FindsOurOtf2ProcessesInTheOrderOfTheirRanks) {
  const ScratchFolder folder;
  FileWriter writer(folder.path("run.wgr"));
  for (const int64_t process : {0, 1, 2}) {
    writer.add(Processes::Row{.process = process, .rank = 2 - process, .world_size = 3});
    writer.add(Ranges::Row{kNull, kNull, 10, 20, "MPI_Init", "mpi", process, 9});
  }
  writer.finish();
  formats::export_report(Report(std::vector{folder.path("run.wgr")}), {"otf2", "", folder.path("out")});
  EXPECT_EQ(rows_of(*formats::open_run(std::vector{folder.path("out")}), Processes::kTable,
                    columns({Processes::process, Processes::rank})),
            (std::multiset<std::string>{"0 0", "1 1", "2 2"}));
}

#endif

}  // namespace
}  // namespace warpglass::testing
