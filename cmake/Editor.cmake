# The editor, as part of the command. Only the header of libmicrohttpd is needed here: the library
# is loaded by `cornu edit`.
option(CORNU_EDITOR "Build the flow editor, if libmicrohttpd is found" ON)
if(CORNU_EDITOR)
    pkg_check_modules(MICROHTTPD QUIET libmicrohttpd>=0.9.71)
endif()
target_include_directories(cornu_cli PRIVATE apps)
if(NOT CORNU_EDITOR OR NOT MICROHTTPD_FOUND)
    message(STATUS "Building without the editor, which needs libmicrohttpd")
    target_sources(cornu_cli PRIVATE apps/editor/absent.c)
    return()
endif()

file(GLOB editor_sources CONFIGURE_DEPENDS apps/editor/*.c)
list(FILTER editor_sources EXCLUDE REGEX "/absent\\.c$")
file(GLOB editor_page CONFIGURE_DEPENDS apps/editor/page/*.html apps/editor/page/*.css
     apps/editor/page/*.js apps/editor/page/*.svg)
list(APPEND editor_page ${PROJECT_SOURCE_DIR}/src/report/page/numbers.js
     ${PROJECT_SOURCE_DIR}/src/report/page/space.js)
file(GLOB editor_example CONFIGURE_DEPENDS examples/*.json)

set(editor_assets "")
foreach(group page example)
    foreach(path IN LISTS editor_${group})
        get_filename_component(name "${path}" NAME)
        string(MAKE_C_IDENTIFIER "editor_${group}_${name}" symbol)
        string(APPEND editor_assets "ASSET(${symbol}, \"${group}\", \"${name}\", \"${path}\")\n")
    endforeach()
endforeach()
file(CONFIGURE OUTPUT editor/editor_assets.def CONTENT "@editor_assets@" @ONLY)

target_sources(cornu_cli PRIVATE ${editor_sources})
target_include_directories(cornu_cli SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/editor
                           ${MICROHTTPD_INCLUDE_DIRS})
target_link_libraries(cornu_cli PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
    file(COPY ${MICROHTTPD_PREFIX}/bin/libmicrohttpd-12.dll DESTINATION ${PROJECT_BINARY_DIR})
endif()
# The assembler takes these in, unseen by the compiler's list of dependencies.
set_source_files_properties(apps/editor/assets.c PROPERTIES
                            OBJECT_DEPENDS "${editor_page};${editor_example}")
