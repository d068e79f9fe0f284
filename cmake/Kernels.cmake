# Turns every .cl file into C sources (see tools/kernels.py), and lists them in
# kernel_headers, kernel_tables and kernel_cpu_sources.

include(cmake/Cuda.cmake)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(butterflies ${generated}/fft/butterflies.clh)
add_custom_command(OUTPUT ${butterflies}
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/butterflies.py ${butterflies}
    DEPENDS tools/butterflies.py VERBATIM)
set(kernel_headers ${butterflies})

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/*.cl)
if(NOT CORNU_SURF)
    list(FILTER kernel_files EXCLUDE REGEX "^similarity/surf/")
endif()
foreach(name IN LISTS kernel_files)
    set(base ${generated}/${name})
    set(script ${PROJECT_SOURCE_DIR}/tools/kernels.py)
    set(places ${PROJECT_SOURCE_DIR}/src ${generated} ${name})
    add_custom_command(OUTPUT ${base}.h ${base}.gpu ${base}.simd.c
        COMMAND Python3::Interpreter ${script} interface ${places}
        DEPENDS ${script} src/${name} ${butterflies} DEPFILE ${base}.d
        COMMENT "Reading kernels of ${name}" VERBATIM)
    add_custom_command(OUTPUT ${base}.c
        COMMAND Python3::Interpreter ${script} embed ${places} "--nvcc=${nvcc_command}"
                "--built-in=${CORNU_CUDA_FROM}"
        DEPENDS ${script} ${base}.gpu
        COMMENT "Building kernels of ${name}" VERBATIM)
    list(APPEND kernel_headers ${base}.h)
    list(APPEND kernel_tables ${base}.c)
    list(APPEND kernel_cpu_sources ${base}.simd.c)
endforeach()
add_custom_target(cornu_kernel_headers DEPENDS ${kernel_headers})
