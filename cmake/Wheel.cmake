# What a Python wheel has beside the package's sources: the library, the command, the libraries that
# they need, and the type stubs. scikit-build-core installs the component `wheel` and no other.

if(CORNU_PREBUILT)
    set(wheel_binaries "${CORNU_PREBUILT}")
else()
    set(wheel_binaries "${PROJECT_BINARY_DIR}")
endif()
find_program(CORNU_PATCHELF patchelf REQUIRED)
add_library(cornu_no_jbig SHARED bindings/python/no_jbig.c)

install(FILES bindings/python/_cornu_command.py DESTINATION . COMPONENT wheel)
install(CODE "
    set(package \"\${CMAKE_INSTALL_PREFIX}/cornu\")
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
        [[${Python3_EXECUTABLE}]] [[${PROJECT_SOURCE_DIR}/tools/bundle.py]] \"\${package}/_native\"
        [[${wheel_binaries}/libcornu.so]] [[${wheel_binaries}/cornu]]
        [[--patchelf=${CORNU_PATCHELF}]] [[--no-jbig=$<TARGET_FILE:cornu_no_jbig>]])
    set(ENV{CORNU_BUILD} \"\${package}/_native\")
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
        [[${Python3_EXECUTABLE}]] -B [[${PROJECT_SOURCE_DIR}/tools/python_stubs.py]]
        \"\${package}\")"
    COMPONENT wheel)
