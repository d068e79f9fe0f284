# Finds nvcc and chooses the cards to build for. Sets nvcc_command, which is empty without CUDA, and
# cuda_definitions, which tell the back end what its kernels need.

set(CORNU_CUDA_ARCHITECTURES "native" CACHE STRING
    "Cards to build machine code for: native, all, or such as 86;90. Others compile the PTX")

set(CORNU_CUDA_FROM "" CACHE PATH "A finished build of these sources, to take the CUDA kernels from")

set(nvcc_command "")
set(cuda_definitions CN_CUDA_VERSION=0 CN_CUDA_OLDEST_GPU=0)
if(CORNU_CUDA)
    find_program(CORNU_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(NOT CORNU_CUDA OR NOT CORNU_NVCC)
    message(STATUS "CUDA kernels: left out (they need nvcc and CORNU_CUDA=ON)")
    return()
endif()

# None before Pascal.
execute_process(COMMAND ${CORNU_NVCC} --list-gpu-code OUTPUT_VARIABLE known_gpus)
string(REGEX MATCHALL "[6-9][0-9]|[1-9][0-9][0-9]" known_gpus "${known_gpus}")
list(SORT known_gpus COMPARE NATURAL)
list(GET known_gpus 0 oldest_gpu)

set(wanted_gpus ${CORNU_CUDA_ARCHITECTURES})
if(wanted_gpus STREQUAL "all")
    set(wanted_gpus ${known_gpus})
elseif(wanted_gpus STREQUAL "native")
    execute_process(COMMAND ${CORNU_NVCC} -arch=native --dryrun -x cu -fatbin none.cu
                    OUTPUT_VARIABLE plan ERROR_VARIABLE plan RESULT_VARIABLE failed)
    string(REGEX MATCHALL "-arch=sm_[0-9]+" wanted_gpus "${plan}")
    list(TRANSFORM wanted_gpus REPLACE "-arch=sm_" "")
    # A machine without a card, such as a cluster's login node, builds for Hopper.
    if(failed OR plan MATCHES "Cannot find valid GPU")
        set(wanted_gpus 90)
    endif()
endif()

set(targets compute_${oldest_gpu})
foreach(gpu IN LISTS known_gpus)
    if(gpu IN_LIST wanted_gpus)
        string(APPEND targets ",sm_${gpu}")
    endif()
endforeach()
set(nvcc_command "'${CORNU_NVCC}' -arch=compute_${oldest_gpu} -code=${targets} -ftz=true")
string(APPEND nvcc_command " -Xfatbin=-compress-all -Xcudafe=--diag_suppress=177")
string(APPEND nvcc_command " -Wno-deprecated-gpu-targets")

execute_process(COMMAND ${CORNU_NVCC} --version OUTPUT_VARIABLE release)
string(REGEX MATCH "release ([0-9]+)\\.([0-9]+)" release "${release}")
math(EXPR cuda_version "1000 * ${CMAKE_MATCH_1} + 10 * ${CMAKE_MATCH_2}")
set(cuda_definitions CN_CUDA_VERSION=${cuda_version} CN_CUDA_OLDEST_GPU=${oldest_gpu})
message(STATUS "CUDA kernels: ${targets}")
