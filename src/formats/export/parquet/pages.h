// One column of some frames, as the contents of Parquet's pages.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "report/frame.h"

namespace warpglass::exporter {

// Numbers are stored plainly, and text as places in a dictionary.
struct Pages {
  std::string dictionary;
  size_t dictionary_size = 0;
  std::string data;  // which rows are NULL, then the values of the others
  size_t rows = 0;
  size_t nulls = 0;
  report::Bounds bounds;  // of integers
};

Pages encode_pages(std::span<const std::shared_ptr<const report::Frame>> frames, size_t column);

}  // namespace warpglass::exporter
