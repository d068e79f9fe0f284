# The target imagej: Cornu_.jar, with the classes, the native library and the menu file.
find_package(Java 9 QUIET COMPONENTS Development)
if(Java_FOUND)
    file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
    cmake_path(GET javac PARENT_PATH jdk_programs)
    # FindJNI would also ask for AWT, which a headless JDK lacks.
    find_path(CORNU_JNI_HEADERS jni.h HINTS ${jdk_programs}/../include NO_CMAKE_FIND_ROOT_PATH)
endif()
find_file(CORNU_IMAGEJ_JAR ij.jar PATHS /usr/share/java NO_CMAKE_FIND_ROOT_PATH)
find_file(CORNU_IMGLIB2_JAR imglib2.jar PATHS /usr/share/java NO_CMAKE_FIND_ROOT_PATH)
if(NOT (Java_FOUND AND CORNU_JNI_HEADERS AND CORNU_IMAGEJ_JAR AND CORNU_IMGLIB2_JAR))
    add_custom_target(imagej
        COMMAND ${CMAKE_COMMAND} -E echo
                "The plugin needs a JDK of version 9 or later, ij.jar and imglib2.jar: see docs/imagej.md"
        COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
    return()
endif()

add_library(cornu_jni MODULE EXCLUDE_FROM_ALL native/bridge.c native/jni.c native/job.c)
target_include_directories(cornu_jni SYSTEM PRIVATE ${CORNU_JNI_HEADERS} ${CORNU_JNI_HEADERS}/linux)
target_include_directories(cornu_jni PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cornu_jni PRIVATE cornu_static PkgConfig::CORNU_LIBRARIES)
target_link_options(cornu_jni PRIVATE LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
if(WIN32)
    # With this, the Linux JDK's header serves: its types are the same on 64-bit Windows.
    target_compile_definitions(cornu_jni PRIVATE "JNIEXPORT=__declspec(dllexport)")
    set_target_properties(cornu_jni PROPERTIES PREFIX "")
endif()
if(CMAKE_CROSSCOMPILING)
    return() # packing the jar runs the library
endif()

file(GLOB java_sources CONFIGURE_DEPENDS cornu/*.java)
set(contents ${CMAKE_CURRENT_BINARY_DIR}/contents)
set(plugin ${PROJECT_BINARY_DIR}/Cornu_.jar) # ImageJ looks only at jars with an underscore
add_custom_command(OUTPUT ${plugin}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${contents}
    COMMAND ${Java_JAVAC_EXECUTABLE} -J-XX:TieredStopAtLevel=1 --release 8 -Xlint:-options
            -encoding UTF-8 -proc:none -cp ${CORNU_IMAGEJ_JAR}:${CORNU_IMGLIB2_JAR}
            -d ${contents} ${java_sources}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:cornu_jni> ${contents}/cornu/libcornu_jni.so
    COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/LICENSE ${contents}/cornu/LICENSE
    COMMAND ${Java_JAVA_EXECUTABLE} -cp ${contents} cornu.MenuFile ${contents}/plugins.config
    COMMAND ${Java_JAR_EXECUTABLE} cf ${plugin} -C ${contents} .
    DEPENDS cornu_jni ${java_sources}
    COMMENT "Packing Cornu_.jar" VERBATIM)
add_custom_target(imagej DEPENDS ${plugin})
