#include <filesystem>

#include "report/counter_tables.h"
#include "unit/analysis/sql/sql_fixture.h"

namespace warpglass::analysis::sql {
namespace {

using ::testing::ElementsAre;

class Query : public SqlTest {
 protected:
  Query() {
    write_report([](report::Writer& writer) {
      writer.add(report::Tags::Row{"model", "it's"});
      for (const int64_t duration : {10, 20, 30, 100}) {
        writer.add(report::Kernels::Row{.start_ns = 0, .end_ns = duration, .name = "k", .class_ = 5, .range = 6});
      }
      int64_t time = 0;
      for (const char* payload : {"-7", "2.5", "1e3", "18446744073709551615", "nan", "{\"a\": 1}", "7 up", ""}) {
        writer.add(report::Marks::Row{.start_ns = ++time, .payload = payload});
      }
      writer.add(report::LaunchMetrics::Row{.value = report::from_real(-0.25)});
    });
  }
};

TEST_F(Query, RegexpMatchesAnywhere) {
  EXPECT_EQ(row("SELECT 'Gemm' REGEXP '(?i)^gem', 'gemm' REGEXP '^m', '' REGEXP '^$', NULL REGEXP 'a'"), "1|0|1|NULL");
  EXPECT_EQ(row("SELECT sum(end_ns REGEXP '^.0$'), sum('20' REGEXP end_ns) FROM kernels"), "3|1");
  EXPECT_THAT(failure("SELECT 'a' REGEXP '('"), HasSubstr("not a regular expression"));
}

TEST_F(Query, EveryColumnOfEveryTableWorksUnquoted) {
  for (const report::Table* table : report::all_tables()) {
    std::string names;
    for (const report::Column& column : table->columns) names += fmt::format(",{}", column.name);
    EXPECT_EQ(rows(fmt::format("SELECT {} FROM {}", names.substr(1), table->name)),
              rows(fmt::format("SELECT * FROM {}", table->name)));
  }
  EXPECT_EQ(row("SELECT class, range, stream FROM kernels WHERE range = 6 GROUP BY class"), "5|6|NULL");
  EXPECT_EQ(row("SELECT key, value FROM tags WHERE key = 'model'"), "'model'|'it's'");
}

TEST_F(Query, ValuesHaveTheirTypes) {
  EXPECT_THAT(rows("SELECT payload FROM marks"),
              ElementsAre("-7", "2.5", "1000.0", "'18446744073709551615'", "'nan'", "'{\"a\": 1}'", "'7 up'", "''"));
  EXPECT_EQ(row("SELECT value FROM launch_metrics WHERE value < 0"), "-0.25");
  EXPECT_EQ(row("SELECT x'00ff', x''"), "'00FF'|''");
}

TEST_F(Query, TheSchemaCanBeDiscovered) {
  EXPECT_EQ(rows("SELECT name FROM sqlite_master").size(), report::all_tables().size());
  EXPECT_THAT(row("SELECT sql FROM sqlite_master WHERE name = 'tags'"), HasSubstr("key TEXT, value TEXT"));
  EXPECT_THAT(row("PRAGMA table_info(kernels)"), HasSubstr("'id'|'INTEGER'"));
  EXPECT_THAT(rows("SELECT name FROM pragma_table_info('tags')"), ElementsAre("'key'", "'value'"));
  EXPECT_EQ(row("SELECT key FROM marks, json_each(payload) WHERE payload LIKE '{%'"), "'a'");
}

TEST_F(Query, Aggregates) {
  EXPECT_EQ(row("SELECT median(end_ns), percentile(end_ns, 0), percentile(end_ns, 75), percentile(end_ns, 100), "
                "round(stddev(end_ns + 1e12), 2) FROM kernels"),
            "25.0|10.0|47.5|100.0|40.82");
  EXPECT_EQ(row("SELECT median(stream), stddev(end_ns), median(end_ns) FROM kernels WHERE id = 1"), "NULL|NULL|10.0");
  EXPECT_EQ(row("SELECT median(end_ns), stddev(end_ns) FROM copies"), "NULL|NULL");
  EXPECT_THAT(failure("SELECT percentile(end_ns, 101) FROM kernels"), HasSubstr("from 0 to 100"));
  EXPECT_THAT(failure("SELECT percentile(end_ns, id) FROM kernels"), HasSubstr("one P"));
  EXPECT_THAT(failure("SELECT median(name) FROM kernels"), HasSubstr("not text"));
}

TEST_F(Query, NothingCanBeWritten) {
  const std::string file = folder_.path("out.db");
  for (const std::string& statement :
       Lines{"DELETE FROM kernels", "UPDATE tags SET value = 1", "INSERT INTO tags VALUES (1, 2) RETURNING key",
             "DROP TABLE kernels", "CREATE TEMP TABLE t AS SELECT 1", "CREATE VIEW v AS SELECT 1",
             "CREATE INDEX i ON kernels(id)", "ALTER TABLE tags RENAME TO t", "UPDATE sqlite_master SET sql = ''",
             "ATTACH '" + file + "' AS other", "VACUUM INTO '" + file + "'", "VACUUM", "BEGIN", "REINDEX", "ANALYZE",
             "PRAGMA query_only = OFF", "PRAGMA hard_heap_limit = 0", "PRAGMA temp_store = MEMORY"}) {
    EXPECT_THAT(failure(statement), HasSubstr("read-only")) << statement;
  }
  EXPECT_FALSE(std::filesystem::exists(file));
  EXPECT_THAT(failure("SELECT load_extension('" + file + "')"), HasSubstr("load_extension"));
}

TEST_F(Query, TakesExactlyOneStatement) {
  EXPECT_EQ(row("; SELECT ';'; ; -- done"), "';'");
  EXPECT_THAT(failure("SELECT 1; SELECT 2"), HasSubstr("one SQL statement"));
  EXPECT_THAT(failure("SELECT 1; DROP TABLE kernels"), HasSubstr("one SQL statement"));
  EXPECT_THAT(failure(" /* nothing */ "), HasSubstr("empty"));
  EXPECT_THAT(failure("SELECT * FROM kernels WHERE id = $ID"), HasSubstr("parameter"));
}

TEST_F(Query, MistakesListWhatCouldHaveBeenMeant) {
  EXPECT_THAT(failure("SELECT * FROM kernel"), AllOf(HasSubstr("no such table: kernel"), HasSubstr("kernels, copies")));
  EXPECT_THAT(failure("SELECT size FROM Copies"),
              AllOf(HasSubstr("no such column: size"), HasSubstr("copies has: start_ns"), Not(HasSubstr("kernels"))));
  EXPECT_THAT(failure("SELECT \"nmae\" FROM kernels"), AllOf(HasSubstr("nmae"), HasSubstr("single quotes")));
  EXPECT_THAT(failure("SELEC 1"), HasSubstr("\"SELEC\": syntax error"));
}

std::string numbers_to(int last) {
  return fmt::format("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) ", last);
}

TEST_F(Query, LengthIsLimited) {
  EXPECT_EQ(row("SELECT length(zeroblob(16000000))"), "16000000");
  EXPECT_THAT(failure("SELECT length(zeroblob(16000001))"), HasSubstr("length limit of 16.0 MB"));
}

TEST_F(Query, MemoryIsLimitedAndSortsSpill) {
  limits_.heap_bytes = 40'000'000;
  EXPECT_EQ(row(numbers_to(8000) + "SELECT count(*) FROM (SELECT 1 FROM n GROUP BY printf('%10000d', -i))"), "8000");
  limits_.heap_bytes = 2'000'000;
  EXPECT_THAT(failure(numbers_to(1'000'000) + "SELECT median(i) FROM n"), HasSubstr("memory limit of 2.00 MB"));
  limits_ = {};
  EXPECT_EQ(row(numbers_to(300'001) + "SELECT median(i) FROM n"), "150001.0");
}

}  // namespace
}  // namespace warpglass::analysis::sql
