#include "base/version.h"

namespace warpglass {

std::string_view version() { return WARPGLASS_VERSION; }

}  // namespace warpglass
