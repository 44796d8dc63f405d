// Pushdown must never change a result: random queries give what ordinary SQLite tables of the same rows give.
#include "analysis/sql/database.h"
#include "support/any_table.h"
#include "unit/analysis/sql/sql_fixture.h"

namespace warpglass::analysis::sql {
namespace {

using testing::pick;

// Queries over `kernels k` and `ranges r`.
class RandomSql {
 public:
  explicit RandomSql(int seed) : random_(seed) {}

  std::string query() {
    const std::string pairs = "SELECT count(*), sum(k.id * 1000 + r.id), sum(length(r.name)), total(r.payload) FROM ";
    switch (random_() % 7) {
      case 0:
        return "SELECT * FROM ranges r WHERE " + conditions("r", "");
      case 1:
        return pairs + "kernels k " + one_of({"JOIN", "CROSS JOIN", "LEFT JOIN"}) + " ranges r ON " +
               conditions("r", "k");
      case 2:
        return pairs + "ranges r " + one_of({"CROSS JOIN", "LEFT JOIN"}) + " kernels k ON " + conditions("k", "r");
      case 3:
        return pairs + "kernels k LEFT JOIN ranges r ON " + conditions("r", "k") + " WHERE " + conditions("r", "");
      case 4:
        return "SELECT k.id, (SELECT sum(r.id) FROM ranges r WHERE " + conditions("r", "k") + ") FROM kernels k";
      case 5:
        return "SELECT r.id FROM ranges r WHERE " + column("r") + " IN (SELECT " + operand("k") + " FROM kernels k)";
      default:
        return "SELECT k.id, r.id, r.name, r.payload FROM kernels k CROSS JOIN ranges r ON " + column("r") + " = " +
               operand("k") + " AND " + conditions("r", "k");
    }
  }

 private:
  std::string one_of(std::initializer_list<const char*> words) { return pick(random_, words); }

  std::string column(const std::string& table) {
    if (random_() % 3 > 0) return table + '.' + one_of({"id", "start_ns", "end_ns", "process", "name"});
    return table == "k" ? one_of({"k.correlation", "k.range", "k.class"})
                        : one_of({"r.parent", "r.payload", "r.category"});
  }

  std::string constant() {
    if (random_() % 2 == 0) return std::to_string(random_() % (random_() % 2 == 0 ? 9 : 70));
    return one_of({"NULL", "2.5", "7.0", "-0.5", "1e300", "-1e300", "'7'", "' 7'", "'07'", "'2.5'", "'7x'", "'a'",
                   "'A'", "''", "x'37'", "9223372036854775807", "-9223372036854775808", "CAST(7 AS TEXT)",
                   "CAST('7' AS INT)"});
  }

  std::string operand(const std::string& outer) {
    if (outer.empty() || random_() % 5 == 0) return constant();
    std::string name = column(outer);
    if (random_() % 3 > 0) return name;
    return pick<std::string>(random_,
                             {name + " + 0.5", name + " - 3", name + " || ''", "+" + name, name + " * 1.0",
                              "CAST(" + name + " AS TEXT)", name + " COLLATE NOCASE", name + " COLLATE RTRIM"});
  }

  std::string condition(const std::string& table, const std::string& outer) {
    const std::string name = column(table);
    const std::string first = operand(outer);
    const std::string second = operand(outer);
    const std::string comparison = one_of({" = ", " = ", " = ", " IS ", " < ", " <= ", " > ", " >= ", " != "});
    switch (random_() % 12) {
      case 0:
        return name + " BETWEEN " + first + " AND " + second;
      case 1:
        return name + " IN (" + first + ", " + second + ", " + constant() + ")";
      case 2:
        return "(" + name + comparison + first + " OR " + condition(table, outer) + ")";
      case 3:
        return first + comparison + name;
      case 4:
        return name + one_of({" COLLATE NOCASE", " COLLATE RTRIM"}) + comparison + first;
      case 5:
        return table + ".start_ns <= " + first + " AND " + table + ".end_ns > " + second;
      default:
        return name + comparison + first;
    }
  }

  std::string conditions(const std::string& table, const std::string& outer) {
    const std::string text = condition(table, outer);
    return random_() % 3 == 0 ? text + " AND " + conditions(table, outer) : text;
  }

  testing::Random random_;
};

class PlainSqlite : public SqlTest {
 protected:
  PlainSqlite() {
    testing::Random random(1);
    std::vector<std::string> frames;
    for (const report::Table* table : {&report::Kernels::kTable, &report::Ranges::kTable}) {
      std::string definitions;
      for (const report::Column& column : table->columns) {
        definitions += fmt::format(",{} {}", column.name, declared_type(column.type));
      }
      execute(plain_.get(), fmt::format("CREATE TABLE {}({})", table->name, definitions.substr(1)));
      int64_t first_id = 1;
      for (const size_t count : {1, 2, 30, 1, 5, 40, 3, 2, 1, 9, 20}) {
        const testing::Rows added = testing::small_rows(random, *table, count, first_id);
        frames.push_back(encode_frame(testing::make_frame(*table, added, first_id)));
        for (const testing::Fields& fields : added) insert(*table, fields);
        first_id += std::ssize(added);
      }
    }
    // Automatic indexes have had bugs of their own with collations.
    execute(plain_.get(), "PRAGMA automatic_index = OFF");
    folder_.write("run.wgr", testing::file_of(frames));
    open_report();
  }

  void insert(const report::Table& table, const testing::Fields& fields) {
    std::string values;
    for (size_t i = 0; i < fields.size(); ++i) {
      values += ',';
      if (const auto* text = std::get_if<std::string>(&fields[i])) {
        const bool number = table.columns[i].type == report::Type::kScalar && (*text == "7" || *text == "2.5");
        values += number ? *text : literal(*text);
      } else {
        values += fields[i].index() == 0 ? "NULL" : std::to_string(std::get<int64_t>(fields[i]));
      }
    }
    execute(plain_.get(), fmt::format("INSERT INTO {} VALUES({})", table.name, values.substr(1)));
  }

  Lines plain_rows(const std::string& text) {
    const Statement statement = prepare(plain_.get(), text.c_str());
    Lines lines;
    while (step(statement.get())) {
      std::string& line = lines.emplace_back();
      for (int i = 0; i < sqlite3_column_count(statement.get()); ++i) {
        line += (i == 0 ? "" : "|") + literal(plain_cell(sqlite3_column_value(statement.get(), i)));
      }
    }
    return lines;
  }

  static Cell plain_cell(sqlite3_value* value) {
    if (sqlite3_value_type(value) == SQLITE_NULL) return {};
    if (sqlite3_value_type(value) == SQLITE_INTEGER) return int64_t{sqlite3_value_int64(value)};
    if (sqlite3_value_type(value) == SQLITE_FLOAT) return sqlite3_value_double(value);
    return reinterpret_cast<const char*>(sqlite3_value_text(value));
  }

  bool agrees(const std::string& query) {
    Lines ours = rows(query);
    Lines theirs = plain_rows(query);
    std::ranges::sort(ours);
    std::ranges::sort(theirs);
    return ours == theirs;
  }

  Database plain_ = open_temporary_database();
};

TEST_F(PlainSqlite, RandomQueriesAgree) {
  for (int seed = 0; seed < 600; ++seed) {
    limits_.copy_at_once = seed % 3 == 0;
    limits_.frame_cache_bytes = seed % 2 == 0 ? Limits().frame_cache_bytes : 0;
    const std::string query = RandomSql(seed).query();
    EXPECT_TRUE(agrees(query)) << query;
  }
}

TEST_F(PlainSqlite, RarerFormsAgree) {
  for (const char* query : {
           "SELECT id FROM kernels WHERE (process, range) IN (SELECT process, id FROM ranges)",
           "SELECT id FROM kernels WHERE (process, name) IN (SELECT process, name FROM ranges WHERE depth = 1)",
           "SELECT id FROM kernels WHERE (process, start_ns) > (3, 20)",
           "SELECT id FROM kernels WHERE (name, process) = ('a', 2)",
           "SELECT id FROM kernels WHERE id IN (7, 7.0, '7', '07')",
           "SELECT id FROM kernels WHERE name IN (SELECT name COLLATE NOCASE FROM ranges WHERE name = 'a')",
           "SELECT id FROM kernels WHERE name LIKE 'a%' OR name GLOB 'b*' OR range IS NULL",
           "SELECT id FROM kernels WHERE start_ns > 9 ORDER BY id LIMIT 5 OFFSET 3",
           "SELECT count(*) FROM (SELECT 1 FROM kernels WHERE name = 'a' AND id > 20 LIMIT 4 OFFSET 1)",
           "SELECT a.id, b.id FROM kernels a JOIN kernels b USING (name, process) WHERE a.start_ns < b.start_ns",
           "SELECT id, lag(end_ns) OVER (PARTITION BY stream ORDER BY id) FROM kernels",
           "SELECT k.id, r.id FROM kernels k JOIN ranges r ON r.name = k.name OR r.id = k.range",
       }) {
    for (const bool copy : {false, true}) {
      limits_.copy_at_once = copy;
      EXPECT_TRUE(agrees(query)) << query;
    }
  }
}

}  // namespace
}  // namespace warpglass::analysis::sql
