# Turns every .cl file into C sources (see tools/kernels.py), and lists them in
# kernel_headers, kernel_tables and kernel_cpu_sources.

set(CORNU_CUDA_ARCHITECTURES "90" CACHE STRING
    "GPUs to build machine code for, such as 86;90. Others compile the PTX on first use")

set(nvcc_command "")
if(CORNU_CUDA)
    find_program(CORNU_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(CORNU_CUDA AND CORNU_NVCC)
    execute_process(COMMAND ${CORNU_NVCC} --list-gpu-code OUTPUT_VARIABLE known_gpus)
    # The oldest GPUs that this nvcc serves, but none before Pascal.
    string(REGEX MATCH "sm_([6-9][0-9])" oldest "${known_gpus}")
    set(virtual compute_${CMAKE_MATCH_1})
    set(targets ${virtual})
    foreach(architecture IN LISTS CORNU_CUDA_ARCHITECTURES)
        if(known_gpus MATCHES "sm_${architecture}")
            string(APPEND targets ",sm_${architecture}")
        endif()
    endforeach()
    set(nvcc_command "'${CORNU_NVCC}' -arch=${virtual} -code=${targets} -ftz=true")
    string(APPEND nvcc_command " -Xfatbin=-compress-all -Xcudafe=--diag_suppress=177")
    string(APPEND nvcc_command " -Wno-deprecated-gpu-targets")
    set(with_cuda 1)
    message(STATUS "CUDA kernels: ${targets}")
else()
    set(with_cuda 0)
    message(STATUS "CUDA kernels: left out (they need nvcc and CORNU_CUDA=ON)")
endif()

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
        DEPENDS ${script} ${base}.gpu
        COMMENT "Building kernels of ${name}" VERBATIM)
    list(APPEND kernel_headers ${base}.h)
    list(APPEND kernel_tables ${base}.c)
    list(APPEND kernel_cpu_sources ${base}.simd.c)
endforeach()
add_custom_target(cornu_kernel_headers DEPENDS ${kernel_headers})
