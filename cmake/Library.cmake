# The library: cornu_shared for users, and cornu_static for the command and the tests.
# Linking cornu_internal as well opens the headers under src/.

add_library(cornu_internal INTERFACE)
target_include_directories(cornu_internal INTERFACE include src)
target_include_directories(cornu_internal SYSTEM INTERFACE ${generated})
target_link_libraries(cornu_internal INTERFACE PkgConfig::CORNU_LIBRARIES)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
if(NOT CORNU_SURF)
    list(FILTER library_sources EXCLUDE REGEX "/src/similarity/surf/")
endif()
list(FILTER library_sources EXCLUDE REGEX "/src/os/${other_system}/")
set(simd_sources ${library_sources})
list(FILTER simd_sources INCLUDE REGEX "\\.simd\\.c$")
list(FILTER library_sources EXCLUDE REGEX "\\.simd\\.c$")

function(cornu_add_objects target)
    add_library(${target} OBJECT ${ARGN})
    add_dependencies(${target} cornu_kernel_headers)
    target_link_libraries(${target} PRIVATE cornu_internal)
    set(library_objects ${library_objects} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
endfunction()

cornu_add_objects(cornu_objects ${library_sources} ${kernel_tables})
target_compile_options(cornu_objects PRIVATE ${host_options})
set_source_files_properties(src/operation/context.c PROPERTIES
                            COMPILE_DEFINITIONS CN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(src/device/cuda.c PROPERTIES COMPILE_DEFINITIONS "${cuda_definitions}")

# Item kernels keep products and sums apart, so that every instruction set gives the same bits.
set_source_files_properties(${simd_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
# Sobel must round as ImageJ does.
set_source_files_properties(src/filter/cpu_sobel.simd.c PROPERTIES COMPILE_OPTIONS "")
set(instruction_sets baseline)
set(baseline_options -DCN_LANES=4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND instruction_sets avx2 avx512)
    set(avx2_options -DCN_LANES=8 -mavx2 -mfma)
    set(avx512_options -DCN_LANES=16 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma
                       -mprefer-vector-width=512)
endif()
foreach(set IN LISTS instruction_sets)
    cornu_add_objects(cornu_${set} ${simd_sources} ${kernel_cpu_sources})
    target_compile_options(cornu_${set} PRIVATE ${${set}_options})
endforeach()

add_library(cornu_static STATIC ${library_objects})
add_library(cornu_shared SHARED ${library_objects})
set_target_properties(cornu_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
if(NOT CORNU_SANITIZE)
    target_link_options(cornu_shared PRIVATE LINKER:--no-undefined)
endif()
foreach(target cornu_static cornu_shared)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME cornu)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${target} PRIVATE PkgConfig::CORNU_LIBRARIES Threads::Threads
                                            ${CMAKE_DL_LIBS} m)
endforeach()

# The assembler takes these in, unseen by the compiler's list of dependencies.
file(GLOB page_files CONFIGURE_DEPENDS src/report/page/*.js src/report/page/*.css)
set_source_files_properties(src/report/page.c PROPERTIES OBJECT_DEPENDS "${page_files}")
