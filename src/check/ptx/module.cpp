#include "check/ptx/module.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace warpglass::check::ptx {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r\n";
constexpr size_t kMaxDepth = 256;
constexpr std::array<std::string_view, 7> kSpaces = {"", "reg", "param", "global", "shared", "local", "const"};

bool is_name_part(char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' || c == '%';
}

std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return trimmed(text, kBlanks);
}

// Where the string that opens at `quote` closes, or its line ends.
size_t end_of_string(std::string_view text, size_t quote) {
  size_t at = quote + 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size() - 1);
}

// Blanks take their place, so that lines keep their numbers.
std::string without_comments(std::string_view source) {
  std::string text(source.substr(0, source.find('\0')));
  for (size_t at = 0; (at = text.find_first_of("/\"", at)) != kNone && at + 1 < text.size(); ++at) {
    if (text[at] == '"') {
      at = end_of_string(text, at);
    } else if (text[at + 1] == '/' || text[at + 1] == '*') {
      const size_t close = text[at + 1] == '/' ? text.find('\n', at) : text.find("*/", at + 2);
      const size_t end = close == kNone ? text.size() : close + (text[at + 1] == '*' ? 2 : 0);
      std::replace_if(text.begin() + at, text.begin() + end, [](char c) { return c != '\n'; }, ' ');
      at = end - 1;
    }
  }
  return text;
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  int64_t depth = 0;
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : ',';
    depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    if (c != ',' || (depth > 0 && at < text.size())) continue;
    if (const std::string_view part = stripped(text.substr(start, at - start)); !part.empty()) parts.push_back(part);
    start = at + 1;
  }
  return parts;
}

// Takes a name, a number, a directive or any other character off the front.
std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  size_t size = std::min<size_t>(1, text.size());
  if (size == 1 && (text[0] == '.' || is_name_part(text[0]))) {
    while (size < text.size() && is_name_part(text[size])) ++size;
  }
  const std::string_view word = text.substr(0, size);
  text.remove_prefix(size);
  return word;
}

// Adds the variables that `text` declares, if it declares any.
void declare(std::string_view text, bool is_formal, Scope& scope) {
  Variable kind{.space = Space::kGeneric, .is_formal = is_formal};
  uint64_t element_bytes = 0;
  uint64_t lanes = 1;
  for (std::string_view rest = text, word; !(word = take_word(rest)).empty(); text = rest) {
    if (word == ".attribute") rest.remove_prefix(std::min(rest.size(), rest.find(')') + 1));
    if (word[0] != '.' && !is_digit(word[0])) break;
    word.remove_prefix(1);
    const auto space = std::ranges::find(kSpaces, word) - kSpaces.begin();
    if (space < std::ssize(kSpaces) && kind.space == Space::kGeneric) kind.space = static_cast<Space>(space);
    if (word == "v2" || word == "v4") lanes = word[1] - '0';
    kind.is_pointer |= word == "ptr";
    if (const uint32_t bits = bits_of_type(word)) kind.bits = bits, element_bytes = bits / 8;
  }
  if (kind.space == Space::kGeneric) return;
  if (lanes > 1) kind.bits = 0;
  for (std::string_view part : split_at_commas(text.substr(0, text.find('=')))) {
    Variable variable = kind;
    variable.name = take_word(part);
    variable.bytes = element_bytes * lanes;
    std::string_view word = take_word(part);
    const bool is_family = word == "<";
    for (; word == "["; take_word(part), word = take_word(part)) {
      const int64_t length = integer_of(take_word(part)).value_or(0);
      if (length < 0 || __builtin_mul_overflow(variable.bytes, length, &variable.bytes)) variable.bytes = 0;
    }
    (is_family ? scope.families : scope.variables)[variable.name] = variable;
  }
}

class Parser {
 public:
  explicit Parser(Module& module) : module_(module), text_(*module.text) {}

  void run() {
    Scope top;
    while (skip_blanks()) {
      const std::string_view word = next_word();
      if (word == ".version" || word == ".target" || word == ".address_size") {
        header(word);
      } else if (word == ".file") {
        file(take_line());
      } else if (word == ".loc" || word == "@") {
        take_line();
      } else if (word == ".section") {
        at_ = find("}") + 1;
      } else if (word[0] == '.') {
        declaration(top);
      } else {
        fail("a directive was expected");
      }
    }
    if (module_.version.empty() || module_.target.empty()) fail("it has no .version or no .target");
    if (!has_wide_addresses_) fail("its addresses are not of 64 bits");
    module_.variables = std::move(top.variables);
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    throw Error("line {} of the PTX is not understood: {}", 1 + std::ranges::count(text_.substr(0, at_), '\n'), why);
  }

  bool skip_blanks() { return (at_ = std::min(text_.size(), text_.find_first_not_of(kBlanks, at_))) < text_.size(); }

  std::string_view next_word() const {
    std::string_view rest = text_.substr(at_);
    return take_word(rest);
  }

  std::string_view take_until(size_t end) {
    const size_t start = std::exchange(at_, end);
    return text_.substr(start, end - start);
  }
  std::string_view take_line() { return take_until(std::min(text_.size(), text_.find('\n', at_))); }

  // The next of these characters outside strings.
  size_t find(std::string_view wanted) const {
    for (size_t at = at_; at < text_.size(); ++at) {
      if (wanted.find(text_[at]) != kNone) return at;
      if (text_[at] == '"') at = end_of_string(text_, at);
    }
    fail("it ends early");
  }

  void header(std::string_view word) {
    if (has_declarations_) fail("a header follows a declaration");
    const std::string_view value = stripped(take_line().substr(word.size()));
    if (word == ".version") module_.version = value;
    if (word == ".target") module_.target = stripped(value.substr(0, value.find(',')));
    if (word == ".address_size") has_wide_addresses_ = value == "64";
    module_.after_header = text_.substr(at_);
  }

  void file(std::string_view line) {
    take_word(line);
    const std::optional<int64_t> number = integer_of(take_word(line));
    const size_t quote = line.find('"');
    if (!number || quote == kNone) fail("a .file lacks its number or name");
    std::string& path = module_.files[*number] = "";
    for (size_t at = quote + 1, end = end_of_string(line, quote); at < end; ++at) {
      unsigned code = 0;
      const char* digits = line.data() + at + 1;
      if (line[at] == '\\' && at + 3 < end && std::from_chars(digits, digits + 3, code, 8).ptr == digits + 3) {
        path += static_cast<char>(code);
        at += 3;
      } else {
        path += line[line[at] == '\\' ? ++at : at];
      }
    }
  }

  void declaration(Scope& top) {
    has_declarations_ = true;
    const size_t end = find(";{=");
    if (text_[end] != '{') {
      const std::string_view text = take_until(find(";"));
      ++at_;
      if (text.substr(0, end - (text.data() - text_.data())).find(".func") == kNone) declare(text, false, top);
      return;
    }
    const size_t start = at_;
    Function function;
    function.head = take_until(end);
    function.scopes.resize(1);
    head(function);
    ++at_;
    body(function);
    function.whole = text_.substr(start, at_ - start);
    module_.functions.push_back(std::move(function));
  }

  void head(Function& function) const {
    std::string_view rest = function.head;
    bool is_function = false;
    for (std::string_view word; !(word = take_word(rest)).empty();) {
      if (word == "(") {
        const std::string_view list = rest.substr(0, rest.find(')'));
        rest.remove_prefix(list.size());
        for (const std::string_view parameter : split_at_commas(list))
          declare(parameter, !function.name.empty(), function.scopes[0]);
      } else if (word == ".entry" || word == ".func") {
        is_function = true;
        function.is_kernel = word == ".entry";
      } else if (is_function && function.name.empty() && is_name_part(word[0]) && !is_digit(word[0])) {
        function.name = word;
      }
    }
    if (function.name.empty()) fail("a function was expected");
  }

  void body(Function& function) {
    uint32_t scope = 0;
    size_t depth = 0;
    origin_ = 0;
    latest_origins_.clear();
    while (true) {
      if (!skip_blanks()) fail("a function does not end");
      const std::string_view word = next_word();
      Statement statement{.scope = scope, .origin = origin_};
      if (word == "{") {
        if (++depth > kMaxDepth) fail("blocks nest too deeply");
        function.scopes.push_back({.parent = scope});
        scope = function.scopes.size() - 1;
        statement.text = take_until(at_ + 1);
      } else if (word == "}") {
        statement.text = take_until(at_ + 1);
        if (depth-- == 0) return;
        scope = function.scopes[scope].parent;
      } else if (word == ".loc") {
        statement.type = Statement::Type::kLocation;
        location(statement.text = take_line());
      } else if (word[0] == '.') {
        statement.text = take_until(find(";") + 1);
        if (word != ".callprototype") declare(trimmed(statement.text, ";"), false, function.scopes[scope]);
      } else if (const size_t next = text_.find_first_not_of(kBlanks, at_ + word.size());
                 next != kNone && text_[next] == ':') {
        statement.type = Statement::Type::kLabel;
        statement.opcode = word;
        statement.text = take_until(next + 1);
      } else {
        statement.text = take_until(find(";") + 1);
        if (word != ";") instruction(statement);
      }
      function.body.push_back(std::move(statement));
    }
  }

  // ".loc FILE LINE COLUMN", and for inlined code ", function_name LABEL, inlined_at FILE LINE COLUMN".
  void location(std::string_view line) {
    const auto take_location = [](std::string_view rest) {
      take_word(rest);
      const auto number = [&] { return integer_of(take_word(rest)).value_or(0); };
      return Location{number(), number(), number()};
    };
    if (line.find_first_of(";{}") != kNone) fail("a .loc shares its line");
    Origin origin{take_location(line)};
    if (origin.location.line == 0) return;
    if (const size_t inlined = line.find("inlined_at"); inlined != kNone) {
      const Location call = take_location(line.substr(inlined));
      if (!latest_origins_.contains(call)) add_origin({call});
      origin.caller = latest_origins_[call];
    }
    add_origin(origin);
  }

  void add_origin(const Origin& origin) {
    origin_ = latest_origins_[origin.location] = module_.origins.size();
    module_.origins.push_back(origin);
  }

  void instruction(Statement& statement) const {
    statement.type = Statement::Type::kInstruction;
    std::string_view rest = statement.text.substr(0, statement.text.size() - 1);
    if (rest[0] == '@') {
      const char* start = rest.data() + 1;
      take_word(rest);
      if (take_word(rest) == "!") take_word(rest);
      statement.guard = stripped({start, rest.data()});
      rest = stripped(rest);
    }
    size_t size = 0;
    while (size < rest.size() && rest[size] != '%' &&
           (is_name_part(rest[size]) || rest[size] == '.' || rest[size] == ':'))
      ++size;
    if (size == 0 || rest[0] < 'a' || rest[0] > 'z') fail("an instruction was expected");
    statement.opcode = rest.substr(0, size);
    statement.operands = split_at_commas(rest.substr(size));
    if (!statement.operands.empty() && statement.operands[0][0] == '.') fail("an opcode has blanks in it");
  }

  Module& module_;
  std::string_view text_;
  size_t at_ = 0;
  bool has_wide_addresses_ = false;
  bool has_declarations_ = false;
  uint32_t origin_ = 0;
  std::map<Location, uint32_t> latest_origins_;
};

}  // namespace

std::string_view name_of(Space space) { return kSpaces[static_cast<size_t>(space)]; }

bool Statement::has(std::string_view modifier) const {
  for (size_t dot = opcode.find('.'); dot != kNone;) {
    const size_t next = opcode.find('.', dot + 1);
    if (opcode.substr(dot + 1, next - dot - 1) == modifier) return true;
    dot = next;
  }
  return false;
}

uint32_t bits_of_type(std::string_view type) {
  if (type == "pred") return 1;
  if (type == "bf16") return 16;
  if (type == "f16x2" || type == "bf16x2") return 32;
  if (type.empty() || std::string_view("bsuf").find(type[0]) == kNone) return 0;
  const int64_t bits = integer_of(type.substr(1)).value_or(0);
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 || bits == 128 ? bits : 0;
}

std::optional<int64_t> integer_of(std::string_view text) {
  text = trimmed(stripped(text), "U");
  const bool is_negative = text.starts_with('-');
  text = stripped(text.substr(is_negative ? 1 : 0));
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  text.remove_prefix(is_hex ? 2 : 0);
  uint64_t value = 0;
  const int base = is_hex ? 16 : text.starts_with('0') ? 8 : 10;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return static_cast<int64_t>(is_negative ? 0 - value : value);
}

std::vector<std::string_view> names_in(std::string_view operand) {
  std::vector<std::string_view> names;
  for (std::string_view word; !(word = take_word(operand)).empty();) {
    if (is_name_part(word[0]) && !is_digit(word[0])) names.push_back(word);
  }
  return names;
}

Module::Module(std::string_view source) : text(std::make_unique<const std::string>(without_comments(source))) {
  Parser(*this).run();
}

const Variable* Module::find(const Function& function, uint32_t scope, std::string_view name) const {
  const std::string_view family = trimmed(name, "0123456789");
  for (;; scope = function.scopes[scope].parent) {
    const Scope& names = function.scopes[scope];
    if (const auto found = names.variables.find(name); found != names.variables.end()) return &found->second;
    if (const auto found = names.families.find(family); found != names.families.end() && family != name)
      return &found->second;
    if (scope == 0) break;
  }
  const auto found = variables.find(name);
  return found == variables.end() ? nullptr : &found->second;
}

}  // namespace warpglass::check::ptx
