add_executable(make_report make_report.cpp copied_run.cpp training_run.cpp)
target_link_libraries(make_report PRIVATE warpglass_report)
target_include_directories(make_report PRIVATE ${PROJECT_SOURCE_DIR}/tests)

add_executable(zstd_floor zstd_floor.cpp)
target_link_libraries(zstd_floor PRIVATE warpglass_report deps::zstd)

set_target_properties(make_report zstd_floor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(plain_sqlite plain_sqlite.cpp)
target_link_libraries(plain_sqlite PRIVATE warpglass_analysis deps::sqlite)
set_target_properties(plain_sqlite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
