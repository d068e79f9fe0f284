# The seeded test, for any compiler. run.sh builds the same targets for libFuzzer.
add_executable(mutate mutate.c targets.c)
target_link_libraries(mutate PRIVATE cornu_static cornu_internal m)
set_target_properties(mutate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
