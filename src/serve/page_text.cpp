#include "serve/page_text.h"

#include <cstdlib>

#include "base/error.h"
#include "base/file.h"

#ifdef WARPGLASS_HAVE_VIEWER
asm(R"(
  .pushsection .rodata
warpglass_viewer_page:
  .incbin "index.html"
  .byte 0
  .popsection
)");
extern "C" __attribute__((visibility("hidden"))) const char warpglass_viewer_page[];
#endif

namespace warpglass::serve {

std::string page_text() {
  if (const char* path = getenv("WARPGLASS_VIEWER"); path != nullptr && *path != '\0') {
    if (auto text = read_file(path)) return std::move(*text);
    throw Error("cannot read {}, which WARPGLASS_VIEWER names", path);
  }
#ifdef WARPGLASS_HAVE_VIEWER
  return warpglass_viewer_page;
#else
  throw Error("this Warpglass was built without Node.js, and so has no viewer: `./dev build` installs what it needs");
#endif
}

}  // namespace warpglass::serve
