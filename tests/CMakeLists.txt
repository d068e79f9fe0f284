add_subdirectory(fuzz)
add_executable(frame_times frame_times.c)
target_link_libraries(frame_times PRIVATE cornu_static)

# Each unit/test_NAME.c is a cmocka program; the other files there are shared among them.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    message(STATUS "Unit tests: left out (they need cmocka)")
    return()
endif()

file(GLOB test_sources CONFIGURE_DEPENDS unit/test_*.c)
if(NOT CORNU_SURF)
    list(FILTER test_sources EXCLUDE REGEX "/test_surf.c$")
endif()
file(GLOB support_sources CONFIGURE_DEPENDS unit/*.c)
list(FILTER support_sources EXCLUDE REGEX "/test_[^/]*$")

add_library(cornu_test_support STATIC ${support_sources})
target_link_libraries(cornu_test_support PUBLIC cornu_static cornu_internal PkgConfig::CMOCKA m)
add_dependencies(cornu_test_support cornu_kernel_headers)

foreach(source IN LISTS test_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE cornu_test_support)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
