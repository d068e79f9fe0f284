# What differs between systems and processors. Sets other_system, the folder of src/os to leave out,
# system_libraries, and host_options for the code that is not vectorised by design.

if(WIN32)
    set(other_system posix)
    # Everything but libmicrohttpd is linked in, so that nothing else need be installed.
    set(system_libraries z stdc++ bcrypt ws2_32)
    add_link_options(-static LINKER:--stack,8388608)
    add_compile_definitions(_WIN32_WINNT=0x0A00 CORNU_BUILDING XML_STATIC)
    add_compile_options(-include ${PROJECT_SOURCE_DIR}/src/os/windows/libc.h -U__STRICT_ANSI__)
    # GCC aligns the stack to 16 bytes here, and yet spills wider vectors with aligned moves.
    add_compile_options(-Wa,-muse-unaligned-vector-move)
else()
    set(other_system windows)
    set(system_libraries "")
endif()
# As on x86-64, so that text is parsed alike on Arm.
add_compile_options(-fsigned-char)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND CMAKE_C_COMPILER_ID STREQUAL "GNU"
   AND CMAKE_C_COMPILER_VERSION VERSION_LESS 13)
    # It crashes as it vectorises some loops over these.
    set(host_options -fno-builtin-fmax -fno-builtin-fmin)
endif()
