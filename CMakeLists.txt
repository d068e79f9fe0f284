cmake_minimum_required(VERSION 3.22)
project(cornu VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Camera frames in, measurements out, on CUDA, OpenCL and the CPU")

option(CORNU_CUDA "Build the CUDA kernels, if nvcc is found" ON)
option(CORNU_SURF "Build SURF key points, which were patented" ON)
option(CORNU_TESTS "Build the unit tests, if cmocka is found" ON)
option(CORNU_WERROR "Treat warnings as errors" OFF)
set(CORNU_PREBUILT "" CACHE PATH "For a Python wheel: a finished build, to spare compiling")
set(CORNU_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
include(cmake/System.cmake)
if(NOT CORNU_SURF)
    add_compile_definitions(CN_WITHOUT_SURF)
endif()
# Without the last two, loops with sqrtf or a comparison do not vectorise. Neither changes a result.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers $<$<BOOL:${CORNU_WERROR}>:-Werror>
                    -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(CORNU_SANITIZE)
    add_compile_options(-fsanitize=${CORNU_SANITIZE} -fno-sanitize-recover=all -g1
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${CORNU_SANITIZE})
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
if(SKBUILD)
    include(cmake/Wheel.cmake)
    if(CORNU_PREBUILT)
        return()
    endif()
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CORNU_LIBRARIES REQUIRED IMPORTED_TARGET libtiff-4 libpng libjpeg jansson
                  expat snappy)
# Not through pkg-config, which would put its crypt.h and zip.h on every file's path.
find_path(CORNU_MINIZIP_HEADERS minizip/zip.h REQUIRED)
find_library(CORNU_MINIZIP minizip REQUIRED)
set_source_files_properties(src/io/zip.c PROPERTIES COMPILE_OPTIONS
                            "-idirafter;${CORNU_MINIZIP_HEADERS}")
target_link_libraries(PkgConfig::CORNU_LIBRARIES INTERFACE ${CORNU_MINIZIP} ${system_libraries})

include(cmake/Kernels.cmake)
include(cmake/Library.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS apps/cli/*.c)
if(cli_sources)
    add_executable(cornu_cli ${cli_sources})
    set_target_properties(cornu_cli PROPERTIES OUTPUT_NAME cornu)
    target_link_libraries(cornu_cli PRIVATE cornu_static PkgConfig::CORNU_LIBRARIES m)
    target_include_directories(cornu_cli PRIVATE src)
    include(cmake/Editor.cmake)
endif()

add_subdirectory(bindings/imagej)

include(cmake/Install.cmake OPTIONAL)

if(CORNU_TESTS)
    enable_testing()
    add_subdirectory(tests)
    if(NOT CMAKE_CROSSCOMPILING)
        add_subdirectory(bench)
    endif()
endif()
