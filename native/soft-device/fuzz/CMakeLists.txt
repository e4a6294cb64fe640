set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(soft-fuzz script.c stage.c ../test/fixture.c ../test/ring_driver.c)
target_link_libraries(soft-fuzz PRIVATE soft-objects)
target_link_options(soft-fuzz PRIVATE
  LINKER:--wrap=clock_now,--wrap=progress_start,--wrap=connect,--wrap=sendmsg,--wrap=readv)

if(OFI4J_LIBFUZZER)
  target_link_options(soft-fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(soft-fuzz PRIVATE seeded.c)
  file(GLOB findings CONFIGURE_DEPENDS findings/*)
  add_test(NAME soft-fuzz COMMAND soft-fuzz 1000 ${findings})
  set_tests_properties(soft-fuzz PROPERTIES TIMEOUT 300)
endif()
