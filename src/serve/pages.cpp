#include "serve/route.h"

namespace warpglass::serve {

// Each is defined in the file of its name in routes/.

const std::vector<Page>& pages() {
  static const std::vector<Page> all = {
  };
  return all;
}

}  // namespace warpglass::serve
