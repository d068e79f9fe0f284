# Each bench_NAME.c is a program that bench/run.py calls.
file(GLOB bench_sources CONFIGURE_DEPENDS bench_*.c)
foreach(source IN LISTS bench_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE cornu_static cornu_internal m)
endforeach()
