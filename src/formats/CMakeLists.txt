warpglass_library(warpglass_formats)
target_link_libraries(warpglass_formats PUBLIC warpglass_analysis
                      PRIVATE deps::lzma deps::otf2 deps::sqlite deps::zlib deps::zstd)
target_compile_definitions(warpglass_formats PUBLIC WARPGLASS_HAVE_OTF2=$<BOOL:${WARPGLASS_HAVE_OTF2}>)
