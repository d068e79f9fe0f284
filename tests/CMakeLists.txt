add_executable(frame_times frame_times.c)
target_link_libraries(frame_times PRIVATE cornu_static)

# Drivers for cards that are not here, each in a folder of its own for the library path.
function(add_mock name library)
    add_library(mock_${name} SHARED mocks/${name}.c ${ARGN})
    target_include_directories(mock_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(mock_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
    set_target_properties(mock_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${library} SOVERSION 1
                          LIBRARY_OUTPUT_DIRECTORY mock_${name} RUNTIME_OUTPUT_DIRECTORY mock_${name})
endfunction()
if(WIN32)
    add_mock(cuda nvcuda ../src/os/windows/threads.c)
else()
    add_mock(cuda libcuda ../src/os/posix/threads.c)
    add_mock(opencl libOpenCL)
    add_subdirectory(fuzz)
endif()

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
