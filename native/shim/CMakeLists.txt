# libofi4j-bridge.so: the shim, and the JNI code that JavaCPP wrote during the Maven build.

set(OFI4J_JNI_SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/../../jni-bridge/target/jni" CACHE PATH "JavaCPP's output")

if(NOT OFI4J_LIBFABRIC_INCLUDE_DIR)
  message(WARNING "No bridge: libfabric's headers are missing (Debian: libfabric-dev)")
  return()
endif()

find_package(Threads REQUIRED)
add_library(ofi4j-shim OBJECT counter.c dmabuf.c domain.c endpoint.c imports.c library.c listener.c memory.c post.c
            process.c queue.c shared_pages.c soft.c spill.c stale_files.c verbs_hooks.c work_lists.c
            efa/backlog.c efa/hash_index.c efa/internals.c efa/lifetime.c efa/matching.c efa/messages.c efa/peers.c
            efa/progress.c efa/recovery.c efa/strangers.c efa/transmits.c)
target_include_directories(ofi4j-shim SYSTEM PRIVATE "${OFI4J_LIBFABRIC_INCLUDE_DIR}")
set_target_properties(ofi4j-shim PROPERTIES C_VISIBILITY_PRESET hidden)

# Loading this puts the soft device before a copy of libfabric, in a scope that nothing else in the process sees. The
# copy is made at run time; a stand-in of its name is enough to link against.
if(TARGET ofi4j-soft-device)
  add_library(ofi4j-fabric-copy SHARED empty.c)
  set_target_properties(ofi4j-fabric-copy PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_library(ofi4j-soft-loader SHARED empty.c)
  target_link_options(ofi4j-soft-loader PRIVATE LINKER:--no-as-needed)
  target_link_libraries(ofi4j-soft-loader PRIVATE ofi4j-soft-device ofi4j-fabric-copy)
  set_target_properties(ofi4j-soft-loader PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
endif()

if(BUILD_TESTING AND TARGET ofi4j-soft-device AND OFI4J_LIBFABRIC_LIBRARY)
  add_subdirectory(test)
endif()

if(NOT EXISTS "${OFI4J_JNI_SOURCES}/jniShim.cpp")
  message(WARNING "No bridge: ${OFI4J_JNI_SOURCES} is missing. Run the Maven build first, then CMake again")
  return()
endif()

# FindJNI would insist on AWT, which a headless JDK lacks.
find_program(OFI4J_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin REQUIRED)
get_filename_component(jdk "${OFI4J_JAVAC}" REALPATH)
get_filename_component(jdk "${jdk}/../.." ABSOLUTE)

enable_language(CXX)
add_library(ofi4j-bridge SHARED $<TARGET_OBJECTS:ofi4j-shim> "${OFI4J_JNI_SOURCES}/jniShim.cpp"
            "${OFI4J_JNI_SOURCES}/jnijavacpp.cpp")
target_include_directories(ofi4j-bridge PRIVATE . "${jdk}/include" "${jdk}/include/linux")
target_link_libraries(ofi4j-bridge PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(ofi4j-bridge PRIVATE LINKER:-z,nodelete)
