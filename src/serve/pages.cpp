#include "serve/route.h"

namespace warpglass::serve {

// Each is defined in the file of its name in routes/.
Page overview_page();
Page check_page();
Page timeline_page();
Page kernel_page();
Page source_page();
Page flame_page();
Page ranks_page();
Page compare_page();
Page sql_page();

const std::vector<Page>& pages() {
  // clang-format off
  static const std::vector<Page> all = {
      overview_page(),
      check_page(),
      timeline_page(),
      kernel_page(),
      source_page(),
      flame_page(),
      ranks_page(),
      compare_page(),
      sql_page(),
  };
  // clang-format on
  return all;
}

}  // namespace warpglass::serve
