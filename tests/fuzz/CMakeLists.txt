add_library(cornu_fuzz_targets STATIC targets.c)
target_link_libraries(cornu_fuzz_targets PUBLIC cornu_static cornu_internal m)

add_executable(mutate mutate.c)
target_link_libraries(mutate PRIVATE cornu_fuzz_targets)
set_target_properties(mutate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# run.sh builds this, with Clang.
add_executable(fuzz EXCLUDE_FROM_ALL libfuzzer.c)
target_link_libraries(fuzz PRIVATE cornu_fuzz_targets -fsanitize=fuzzer)
