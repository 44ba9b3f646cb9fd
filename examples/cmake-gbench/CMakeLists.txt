cmake_minimum_required(VERSION 3.13)
project(words CXX)

find_package(benchmark REQUIRED)

add_library(words src/count.cc src/distinct.cc)
target_include_directories(words PUBLIC src)
target_compile_features(words PUBLIC cxx_std_17)

add_executable(words_bench bench/words_bench.cc)
target_link_libraries(words_bench words benchmark::benchmark_main)
