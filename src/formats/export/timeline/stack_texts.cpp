#include "formats/export/timeline/stack_texts.h"

#include <fmt/core.h>

namespace warpglass::exporter {

const StackTexts::Text& StackTexts::of(int64_t stack) {
  constexpr size_t kMostBytes = size_t{32} << 20;
  if (recent_bytes_ > kMostBytes) {
    recent_.clear();
    recent_bytes_ = 0;
  }
  const auto [entry, is_new] = recent_.try_emplace(stack);
  Text& text = entry->second;
  if (!is_new) return text;
  const std::vector<const analysis::CodeFrame*> frames = tree_.frames(stack);
  if (!frames.empty()) text.innermost = analysis::function_label(*frames.back());
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const analysis::CodeFrame& code = **frame;
    text.whole.append(text.whole.empty() ? "" : "\n").append(analysis::function_label(code));
    if (!code.file.empty() && code.line > 0)
      text.whole += fmt::format(" ({}:{})", analysis::file_name(code.file), code.line);
  }
  recent_bytes_ += sizeof text + text.innermost.size() + text.whole.size();
  return text;
}

}  // namespace warpglass::exporter
