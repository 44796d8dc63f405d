warpglass_library(warpglass_formats)
target_link_libraries(warpglass_formats PUBLIC warpglass_analysis
                      PRIVATE deps::lzma deps::otf2 deps::sqlite deps::zlib deps::zstd)
target_compile_definitions(warpglass_formats PUBLIC WARPGLASS_HAVE_OTF2=$<BOOL:${WARPGLASS_HAVE_OTF2}>)

if(NOT WARPGLASS_HAVE_OTF2)
  file(GLOB need_otf2 export/otf2/*.cpp import/otf2/archive.cpp import/otf2/definitions.cpp import/otf2/location_events.cpp)
  set_source_files_properties(${need_otf2} PROPERTIES HEADER_FILE_ONLY ON)
endif()

# nvprof's database has a number for each CUDA function, which CUPTI's headers give the name of.
set(call_names "")
get_target_property(cupti_folders deps::cuda_headers INTERFACE_INCLUDE_DIRECTORIES)
foreach(api runtime driver)
  find_file(cupti_${api}_ids cupti_${api}_cbid.h PATHS ${cupti_folders} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  if(cupti_${api}_ids)
    file(STRINGS "${cupti_${api}_ids}" lines REGEX "_TRACE_CBID_cu.*= *[0-9]+,")
    list(TRANSFORM lines REPLACE ".*CUPTI_([A-Z]+)_TRACE_CBID_([A-Za-z0-9_]+) *= *([0-9]+),.*" "{\"\\1\", \\3, \"\\2\"},\n")
    string(APPEND call_names ${lines})
  endif()
endforeach()
file(CONFIGURE OUTPUT cupti_call_names.inc CONTENT "${call_names}")
set_source_files_properties(import/sqlite/nvprof.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
